// The stalls of a scheduling trace, and its tracks. The range that is shown, the stall and the picked span are in the URL.
import {cachedLast} from "./data.js";
import {el, fill, styled, whenSized} from "./dom.js";
import {chosenRun, isRunShown} from "./runs.js";
import {chosen, chosenNumbers, chosenRange, go, isPrinting, remember} from "./state.js";
import {timeMarks} from "./time_axis.js";
import {hideTooltip, showTooltip} from "./tooltip.js";
import {paintTrace, stateColour, TRACE_LANE, trackHeight} from "./trace_canvas.js";
import {kindOf, SPAN, SPAN_FLAGS, SPAN_KINDS, spanAt, spansOf, tracksOf} from "./trace_tracks.js";
import {badge, card, emptyNote, listPane, notice, notInThisRun, stateLink, swatch, toggle} from "./widgets.js";
import {amountText, counted} from "./words.js";

const THREADS_AT_FIRST = 12, MOST_THREAD_TRACKS = 300, NARROWEST_RANGE = 1000, SHORTEST_DRAG = 4;
// The tracks are drawn before the page is laid out for paper, and would be squeezed if they were wider than this.
const PAPER_WIDTH = "670px";

/** @typedef {import("./trace_canvas.js").TraceScene} Scene */

const tracksOfRun = cachedLast(tracksOf);

/** @param {number} time */
const durationText = time => amountText(time, "nanoseconds");

/** @param {number} time */
const momentText = time => `${(time / 1e9).toFixed(6)} s`;

/** @param {Trace} trace @param {number} id */
const tracedName = ({threads}, id) => `${threads[id].name} (${threads[id].tid})`;

/** A link sets the range too, so that the stall fills half of it. @param {number} index */
const stallChoices = index => ({stall: index, shown: null, span: null});

/** A stall's conclusion names its thread and its start. @param {Trace} trace @param {Conclusion} conclusion */
export function stallEvidence(trace, {stall}) {
	const index = trace.stalls.findIndex(({thread, start}) => thread === stall?.thread && start === stall.start);
	return Boolean(stall) && (index < 0 ? {} : stallChoices(index));
}

/** @param {Trace} trace @param {Stall[]} stalls @param {Stall | undefined} current */
function stallList(trace, stalls, current) {
	const shown = stalls.filter(stall => !stall.isSecondary || stall === current || chosen("secondary"));
	if (!shown.length)
		return card("Stalls", [], emptyNote("No wait or run is unusual for its thread."));
	return card("Stalls", [stalls.some(({isSecondary}) => isSecondary) && toggle("secondary", "Show secondary stalls")],
		listPane("stall-list", el("ol", "stalls", shown.map(stall => el("li", "",
			stateLink(stallChoices(trace.stalls.indexOf(stall)),
				{id: `stall-${trace.stalls.indexOf(stall)}`, "aria-current": stall === current}, stall.what),
			stall.isSecondary && badge("secondary"),
			el("small", "faint", `At ${momentText(stall.start)}`, stall.wallClock && ` (${stall.wallClock})`,
				`. Cause: ${stall.cause}`, stall.culpritSite && `, in ${stall.culpritSite}`, "."))))));
}

/** @param {Scene} scene @param {number} span */
function spanSentence({trace, spans}, span) {
	const kind = kindOf(spans, span), flags = spans.kinds[span], name = trace.labels[spans.names[span]];
	const length = `${flags & SPAN_FLAGS.open ? "at least " : ""}${durationText(spans.ends[span] - spans.starts[span])}`;
	const thread = tracedName(trace, spans.threads[span]), from = momentText(spans.starts[span]);
	const cpu = kind <= SPAN.runnable || kind === SPAN.interrupt ? spans.cpus[span] : -1, place = cpu < 0 ? "" : ` on CPU ${cpu}`;
	if (kind >= SPAN.counter)
		return `${thread} wrote “${name}”${kind === SPAN.counter ? ` = ${spans.others[span]}` : ""} at ${from}`;
	if (kind >= SPAN.interrupt)
		return `${kind === SPAN.interrupt ? name : `“${name}” in ${thread}`} took ${length}${place}, from ${from}`;
	return `${thread} was ${SPAN_KINDS[kind]} for ${length}${place}, from ${from}`;
}

/** Says what the picked span is, with a link to whoever ended it or had its CPU. @param {Scene} scene */
function pickedSpan(scene) {
	const {trace, spans, picked} = scene;
	if (picked === undefined)
		return el("p", {id: "picked", class: "message faint"},
			"Click a span for its waker. Drag to zoom; W, S, A and D or Ctrl and the wheel zoom and move.");
	const kind = kindOf(spans, picked), other = spans.others[picked], isWait = kind === SPAN.sleeping || kind === SPAN.blocked;
	const isPreempted = kind === SPAN.runnable && !(spans.kinds[picked] & SPAN_FLAGS.latency);
	const time = isWait ? spans.ends[picked] : spans.starts[picked] + 1;
	const link = (isWait || isPreempted) && trace.threads[other]?.tid > 0 &&
		stateLink({span: `${other}_0_${time}`}, {id: "waker", class: "more"}, tracedName(trace, other));
	const by = link || (isWait && trace.labels[spans.names[picked]]);
	return el("p", {id: "picked", class: "message"}, spanSentence(scene, picked),
		by && (isWait ? "; woken by " : "; preempted by "), by);
}

/** Keeps a range inside the trace, and no narrower than a microsecond. @param {Pair} range @param {number} length
 * @returns {Pair} */
function rangeWithin([from, until], length) {
	const width = Math.round(Math.max(NARROWEST_RANGE, Math.min(length, until - from)));
	const start = Math.round(Math.max(0, Math.min(length - width, (from + until - width) / 2)));
	return [start, start + width];
}

/** @param {Pair} range @param {number} factor @param {number} shift in widths @returns {Pair} */
function movedRange([from, until], factor, shift = 0, fixed = (from + until) / 2) {
	const step = shift * (until - from);
	return [fixed - (fixed - from) * factor + step, fixed + (until - fixed) * factor + step];
}

/** @type {[key: string, label: string, factor: number, shift: number][]} */
const TRACE_MOVES = [["a", "Earlier", 1, -0.3], ["d", "Later", 1, 0.3], ["w", "Zoom in", 0.4, 0], ["s", "Zoom out", 2.5, 0]];

/** @param {Scene} scene @param {number} y @returns {{track: Scene["tracks"][0], lane: number} | undefined} */
function laneAt({tracks}, y) {
	for (const track of tracks) {
		if (y < trackHeight(track))
			return y < track.lanes.length * TRACE_LANE ? {track, lane: Math.floor(y / TRACE_LANE)} : undefined;
		y -= trackHeight(track);
	}
	return undefined;
}

/** @param {Scene} scene @param {number} length of the trace */
function traceArea(scene, length) {
	const marks = el("div"), band = el("div", {class: "band", hidden: true});
	/** @type {?number} */
	let dragStart = null;
	/** @param {number} clientX */
	const timeAt = clientX =>
		scene.range[0] + (scene.range[1] - scene.range[0]) * (clientX - canvas.getBoundingClientRect().left) / canvas.clientWidth;
	/** @param {PointerEvent} event */
	function pointed({clientX, clientY}) {
		const place = laneAt(scene, clientY - canvas.getBoundingClientRect().top), time = timeAt(clientX);
		const span = place && spanAt(scene.spans, place.track.lanes[place.lane], time, timeAt(clientX + 3) - time);
		return place && span !== undefined ? {...place, span} : undefined;
	}
	function paint() {
		fill(marks, [timeMarks(scene.range)]);
		paintTrace(canvas, scene);
	}
	/** @param {Pair} range */
	function show(range) {
		scene.range = rangeWithin(range, length);
		remember({shown: scene.range.join("_")});
		paint();
	}
	/** @type {HTMLCanvasElement} */
	const canvas = el("canvas", {
		id: "tracks", tabindex: 0, role: "img", "aria-label": "Thread states over time", onpointerleave: hideTooltip,
		onpointerdown(event) {
			dragStart = event.button ? null : event.clientX;
			canvas.setPointerCapture(event.pointerId);
		},
		onpointermove(event) {
			const found = dragStart === null && pointed(event), origin = canvas.getBoundingClientRect().left;
			band.hidden = dragStart === null;
			if (dragStart !== null)
				styled(band, {left: `${Math.min(dragStart, event.clientX) - origin}px`,
					width: `${Math.abs(event.clientX - dragStart)}px`});
			if (found)
				showTooltip(event, [spanSentence(scene, found.span)]);
			else
				hideTooltip();
		},
		onpointerup(event) {
			if (dragStart === null)
				return;
			const ends = [timeAt(dragStart), timeAt(event.clientX)], found = pointed(event), {threads, ends: times} = scene.spans;
			if (Math.abs(event.clientX - dragStart) >= SHORTEST_DRAG)
				go({shown: rangeWithin([Math.min(...ends), Math.max(...ends)], length).join("_")});
			else if (found && kindOf(scene.spans, found.span) !== SPAN.interrupt)
				go({span: `${threads[found.span]}_${found.lane}_${times[found.span]}`});
			else
				go({span: null});
		},
		onwheel(event) {
			if (!event.ctrlKey && !event.metaKey)
				return;
			event.preventDefault();
			show(movedRange(scene.range, event.deltaY > 0 ? 1.4 : 1 / 1.4, 0, timeAt(event.clientX)));
		},
		onkeydown(event) {
			const move = !event.ctrlKey && !event.metaKey && TRACE_MOVES.find(([key]) => key === event.key.toLowerCase());
			if (move)
				show(movedRange(scene.range, move[2], move[3]));
		},
	});
	whenSized(canvas, paint);
	const buttons = TRACE_MOVES.map(([key, label, factor, shift]) =>
		el("button", {id: `move-${key}`, onclick: () => show(movedRange(scene.range, factor, shift))}, label));
	const names = scene.tracks.map(track => styled(
		el("div", "", track.thread ? tracedName(scene.trace, track.thread) : `CPU ${track.cpu}`),
		{height: `${trackHeight(track)}px`}));
	return {
		buttons: [...buttons, el("button", {id: "whole-trace", onclick: () => show([0, length])}, "Whole trace")],
		area: el("div", "tracks", el("div"), marks, el("div", "track-names", names), el("div", "track-area", canvas, band)),
	};
}

/** The threads of the chosen stall come first, then those with other stalls, then the busiest.
 * @param {Map<number, Scene["tracks"][0]>} threads @param {Stall[]} stalls @param {Stall | undefined} stall
 * @param {number | undefined} picked */
function threadTracksShown(threads, stalls, stall, picked) {
	const busiest = [...threads.values()].sort((a, b) => b.busy - a.busy).map(({thread}) => thread);
	const ranked = [...new Set([...stall ? [stall.thread, ...stall.involved] : [],
		...stalls.map(({thread}) => thread), ...busiest])];
	const shown = ranked.slice(0, chosen("all-threads") ? MOST_THREAD_TRACKS : THREADS_AT_FIRST);
	return [...new Set([...shown, picked ?? 0])].flatMap(id => threads.get(id) ?? []);
}

/** A report lists only so many stalls, so a chosen run's are not counted once it has left some out. @param {Trace} trace */
export function shownStallCount({runs, stalls, stallCount, threads}) {
	const listed = stalls.filter(({isSecondary}) => !isSecondary), run = chosenRun();
	if (!run)
		return stallCount;
	return listed.length === stallCount && runs.some(({id}) => id === run.id)
		? listed.filter(({thread}) => threads[thread].run === run.id).length : undefined;
}

/** @param {Trace} trace */
export function stallsView(trace) {
	const wanted = chosenRun()?.id, stalls = trace.stalls.filter(({thread}) => isRunShown(trace.threads[thread].run));
	const stall = stalls.find(one => one === trace.stalls[chosenNumbers("stall")[0]]) ?? stalls[0];
	const run = trace.runs.find(({id}) => id === (stall ? trace.threads[stall.thread].run : wanted ?? id));
	if (!run)
		return [card("Stalls", [], notInThisRun("This run is no scheduling trace."))];
	const spans = spansOf(trace), {threads, cpus} = tracksOfRun(trace, run.id);
	const [pickedThread, lane, time] = chosenNumbers("span");
	const around = stall && movedRange([stall.start, stall.end], 2);
	/** @type {Scene} */
	const scene = {
		trace, spans, stall, binWidth: run.binWidth,
		range: rangeWithin(chosenRange("shown") ?? around ?? [0, run.length], run.length),
		tracks: [...cpus, ...threadTracksShown(threads, stalls, stall, pickedThread)],
		picked: spanAt(spans, threads.get(pickedThread)?.lanes[lane] ?? [], time),
	};
	const {buttons, area} = traceArea(scene, run.length);
	return [
		stallList(trace, stalls, stall),
		card("Tracks", [...buttons, threads.size > THREADS_AT_FIRST &&
			toggle("all-threads", counted(Math.min(threads.size, MOST_THREAD_TRACKS), "thread"))],
			run.binWidth > 0 && notice("This trace is too long to show whole. Away from the first stalls it has only long " +
				"spans, and bars for the running time of the others. " +
				"A report with --time A-B has every span of a short range."),
			el("div", "legend",
				SPAN_KINDS.slice(0, SPAN.slice).map((name, kind) => el("span", "module", swatch(stateColour(kind)), name))),
			pickedSpan(scene), isPrinting() ? styled(area, {maxWidth: PAPER_WIDTH}) : area),
	];
}
