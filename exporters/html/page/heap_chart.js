// The heap over time, stacked by the function that allocated.
import {isDark, neutralColour, seriesColour} from "./colours.js";
import {nameOf} from "./data.js";
import {el, fill, styled, svg, whenSized} from "./dom.js";
import {bandsOf, peakOf, sitesOfSnapshot, siteTitle} from "./heap_sites.js";
import {chosen, chosenRange, go} from "./state.js";
import {hideTooltip, showTooltip} from "./tooltip.js";
import {swatch} from "./widgets.js";
import {amountText, bytesText, roundStep} from "./words.js";

const MARGIN = {left: 66, right: 12, top: 22, bottom: 24}, LEAST_ZOOM_DRAG = 5;
// Until the heap has this share of its peak, the run counts as quiet.
const QUIET_SHARE = 0.02;

/** @param {Snapshot} snapshot */
const snapshotTotal = ({heap, extra, stacks}) => heap + extra + stacks;

/** @param {Heap} heap @param {number} time */
export function heapTimeText({timeUnit}, time) {
	if (timeUnit === "ms")
		return amountText(time * 1e6, "nanoseconds");
	if (timeUnit === "B")
		return `${bytesText(time)} of traffic`;
	return `${amountText(time, "count")} ${timeUnit === "dumps" ? timeUnit : "instructions"}`;
}

/** @param {Heap} heap @returns {Pair} */
export const wholeHeapTime = ({snapshots}) => [0, Math.max(1, snapshots[snapshots.length - 1].time)];

/** The chosen stretch, or else the run without a long quiet start. @param {Heap} heap @returns {Pair} */
export function heapSpan(heap) {
	const {snapshots} = heap, [, end] = wholeHeapTime(heap), quiet = QUIET_SHARE * peakOf(heap).heap;
	const first = snapshots.find(snapshot => snapshot.heap > quiet)?.time ?? 0, start = first - (end - first) / 20;
	return chosenRange("span") ?? [start > end / 3 && start < end && !chosen("whole") ? start : 0, end];
}

/** Nothing is known between two snapshots, so each holds until the next.
 * @param {Heap} heap @param {Snapshot} shown @param {number} width @param {number} height */
function drawHeap(heap, shown, width, height) {
	const {snapshots} = heap, {functions, tops} = bandsOf(heap), dark = isDark(), peak = peakOf(heap);
	const [from, until] = heapSpan(heap), most = snapshots.reduce((max, each) => Math.max(max, snapshotTotal(each)), 1);
	const scale = (width - MARGIN.left - MARGIN.right) / (until - from);
	const isInside = (/** @type {{time: number}} */ {time}) => time >= from && time <= until;
	const x = (/** @type {number} */ time) => MARGIN.left + scale * (Math.max(from, Math.min(until, time)) - from);
	const y = (/** @type {number} */ bytes) => height - MARGIN.bottom - (height - MARGIN.top - MARGIN.bottom) * bytes / most;
	/** @param {(snapshot: Snapshot, index: number) => number} top @param {string} colour */
	const area = (top, colour) => svg("path", {class: "area", fill: colour, d: `M${x(snapshots[0].time)} ${y(0)}${
		snapshots.map((snapshot, i) => snapshot.time > until ? `H${x(until)}` : `H${x(snapshot.time)}V${y(top(snapshot, i))}`)
			.join("")}h2V${y(0)}z`});
	/** @param {number} start @param {number} end @param {number} step */
	const multiples = (start, end, step) => Array.from({length: Math.floor(end / step) - Math.ceil(start / step) + 1},
		(_, i) => (Math.ceil(start / step) + i) * step);
	const dotted = snapshots.filter(snapshot => snapshot.isDetailed && isInside(snapshot));
	const radiusOf = (/** @type {Snapshot} */ snapshot) => dotted.length > width / 8 && snapshot !== shown ? 0.75 : 3.5;
	const drawing = svg("svg", {viewBox: `0 0 ${width} ${height}`, "aria-hidden": true},
		multiples(0, most, 2 ** Math.max(0, Math.ceil(Math.log2(most / 5)))).flatMap(bytes => [
			svg("path", {class: "grid", d: `M${x(from)} ${y(bytes)}H${x(until)}`}),
			svg("text", {x: x(from) - 8, y: y(bytes) + 4, "text-anchor": "end"}, bytesText(bytes))]),
		multiples(from, until - 0.08 * (until - from), roundStep(until - from, width / 170)).map(time =>
			svg("text", {x: x(time), y: height - 4, "text-anchor": "middle"}, time ? heapTimeText(heap, time) : "0")),
		area(snapshotTotal, neutralColour(dark)),
		functions.map((_, band) => area((_snapshot, i) => tops[i][band], seriesColour(band, dark))).reverse(),
		isInside(shown) && svg("path", {class: "shown", d: `M${x(shown.time)} ${y(0)}V${MARGIN.top - 4}`}),
		isInside(peak) && svg("text", {x: Math.min(x(peak.time), width - 24), y: 12, "text-anchor": "middle"}, "peak"),
		dotted.map(snapshot => svg("circle", {
			class: snapshot === shown ? "current" : "", cx: x(snapshot.time), cy: y(snapshotTotal(snapshot)), r: radiusOf(snapshot),
		})));
	return {drawing, timeAt: (/** @type {number} */ offset) => from + (offset - MARGIN.left) / scale};
}

/** A click or an arrow key opens a snapshot that has a tree, and a drag zooms. @param {Heap} heap @param {Snapshot} shown */
export function heapChart(heap, shown, height = 260) {
	const detailed = heap.snapshots.filter(({isDetailed}) => isDetailed), choices = detailed.length ? detailed : heap.snapshots;
	const band = el("div", {class: "band", hidden: true}), {functions} = bandsOf(heap);
	let timeAt = (/** @type {number} */ offset) => offset;
	/** @type {?number} */
	let dragStart = null;
	const offsetOf = (/** @type {MouseEvent} */ {clientX}) => clientX - chart.getBoundingClientRect().left;
	/** @param {MouseEvent} event @returns {Snapshot} */
	function nearest(event) {
		const at = timeAt(offsetOf(event));
		return choices.reduce((best, snapshot) => Math.abs(snapshot.time - at) < Math.abs(best.time - at) ? snapshot : best);
	}
	/** @param {MouseEvent} event @returns {?number[]} */
	const dragged = event => dragStart === null || Math.abs(offsetOf(event) - dragStart) < LEAST_ZOOM_DRAG ? null
		: [dragStart, offsetOf(event)].sort((a, b) => a - b);
	const openSnapshot = (/** @type {Snapshot} */ {number}) => go({view: "heap", snapshot: number, zoom: null});
	/** @type {HTMLElement} */
	const chart = el("div", {
		id: "heap-chart", tabindex: 0, role: "application", "aria-label": "Heap over time. Left and right choose a snapshot.",
		onpointerleave: hideTooltip,
		onpointerdown(event) {
			dragStart = event.button ? null : offsetOf(event);
			chart.setPointerCapture(event.pointerId);
		},
		onpointerup(event) {
			const span = dragged(event)?.map(offset => Math.max(0, Math.round(timeAt(offset))));
			if (span)
				go({view: "heap", span: span.join("_")});
			else if (dragStart !== null)
				openSnapshot(nearest(event));
		},
		onpointermove(event) {
			const snapshot = nearest(event), ends = dragged(event);
			band.hidden = !ends;
			if (ends)
				styled(band, {left: `${ends[0]}px`, width: `${ends[1] - ends[0]}px`});
			showTooltip(event, [el("strong", "", `Snapshot ${snapshot.number}: ${bytesText(snapshot.heap)}`),
				el("small", "", heapTimeText(heap, snapshot.time)),
				...[...sitesOfSnapshot(snapshot)].slice(0, 5)
					.map(([fn, bytes]) => el("div", "", `${bytesText(bytes)} ${nameOf(fn)}`))]);
		},
		onkeydown({key}) {
			const next = choices[choices.indexOf(shown) + (key === "ArrowLeft" ? -1 : key === "ArrowRight" ? 1 : NaN)];
			if (next)
				openSnapshot(next);
		},
	});
	whenSized(chart, () => {
		const drawn = drawHeap(heap, shown, chart.clientWidth, height);
		timeAt = drawn.timeAt;
		fill(chart, [drawn.drawing, band]);
	});
	return [el("div", "legend",
		functions.map((fn, index) => el("span", "module", swatch(seriesColour(index, isDark())), siteTitle(fn, functions))),
		el("span", "module", swatch(neutralColour(isDark())), "other or unknown sites, overhead and stacks")), chart];
}
