// A lane for each thread or CPU: its cost, its time off the CPU, and its markers.
import {INK, isDark, seriesColour, themeColour} from "./colours.js";
import {cached, data, hasTimes, isSpans} from "./data.js";
import {el, fitted, freshContext, styled, whenSized} from "./dom.js";
import {contextTitle} from "./filter_bar.js";
import {binByLane, binCountFor, paintBins, tallestBin} from "./lanes.js";
import {isRunShown} from "./runs.js";
import {chosen, chosenNumbers, chosenRange, go, isPrinting, toggleNumber} from "./state.js";
import {rangeArea, timeMarks, wholeTime} from "./time_axis.js";
import {hideTooltip, showTooltip} from "./tooltip.js";
import {currentEvent, shownEvents, weightsOfContexts} from "./weights.js";
import {card, emptyNote, swatch, toggle} from "./widgets.js";
import {flameView} from "./view_flame.js";
import {amountText, shareText} from "./words.js";

const LANES_AT_FIRST = 24, BARS_HEIGHT = 30, SLEEP_HEIGHT = 7, SLEEP_BINS = 1000, MARKER_HEIGHT = 16, MARKER_ROWS = 4;

/** A thread's markers, each in the first row that is free at its time. */
const markersOf = cached((/** @type {number} */ thread) => {
	/** @type {number[]} */
	const ends = [];
	const placed = data.markers.filter(marker => marker.thread === thread).map(marker => {
		const free = ends.findIndex(end => end <= marker.time), row = free < 0 ? Math.min(ends.length, MARKER_ROWS - 1) : free;
		ends[row] = marker.time + marker.duration;
		return {...marker, row};
	});
	return {placed, rows: ends.length};
});

/** @type {Map<string, number>} */
const markerColours = new Map();

/** @param {CanvasRenderingContext2D} context @param {ReturnType<typeof markersOf>["placed"]} markers @param {Pair} span
 * @param {number} top */
function paintMarkers(context, markers, [from, until], top) {
	const scale = context.canvas.clientWidth / (until - from), dark = isDark();
	/** @type {number[]} */
	const paintedUntil = [];
	for (const {name, time, duration, row} of markers) {
		const left = Math.max(0, (time - from) * scale), right = (time + duration - from) * scale;
		if (time > until || right < (paintedUntil[row] ?? 0))
			continue;
		const y = top + row * MARKER_HEIGHT, width = Math.max(2, right - left - 1);
		paintedUntil[row] = left + width;
		markerColours.set(name, markerColours.get(name) ?? markerColours.size + 2);
		context.fillStyle = seriesColour(markerColours.get(name) ?? 0, dark);
		context.fillRect(left, y, width, MARKER_HEIGHT - 1);
		context.fillStyle = INK;
		if (width > 24)
			context.fillText(fitted(context, name, width - 6), left + 3, y + MARKER_HEIGHT / 2);
	}
}

/** @param {(context: CanvasRenderingContext2D) => void} paintBars @param {number} top where markers begin
 * @param {ReturnType<typeof markersOf>} markers @param {Pair} span */
function laneCanvas(paintBars, top, {placed, rows}, span) {
	/** @param {PointerEvent} event */
	function onpointermove(event) {
		const pixel = (span[1] - span[0]) / canvas.clientWidth, at = span[0] + event.offsetX * pixel;
		const marker = placed.find(({row, time, duration}) => row === Math.floor((event.offsetY - top) / MARKER_HEIGHT) &&
			at >= time - 2 * pixel && at <= time + duration + 2 * pixel);
		showTooltip(event, marker
			? [el("strong", "", marker.name), `${marker.kind}, ${amountText(marker.duration, "nanoseconds")}`]
			: [`${(at / 1e9).toFixed(4)} s`]);
	}
	const canvas = el("canvas", {class: "lane", onpointermove, onpointerleave: hideTooltip});
	const height = top + rows * MARKER_HEIGHT + 3;
	whenSized(canvas, () => {
		const context = freshContext(canvas, height);
		paintBars(context);
		paintMarkers(context, placed, span, top);
	});
	return styled(canvas, {height: `${height}px`});
}

/** Every lane that has something to draw. The order does not depend on the range, so lanes stay put while one is dragged.
 * @param {"threads" | "cpus"} key @param {Float64Array[][]} drawings each has bins by lane */
function laneIds(key, drawings) {
	const sumOf = (/** @type {Float64Array} */ bins) => bins.reduce((sum, weight) => sum + weight, 0);
	const ids = new Set(drawings.flatMap(lanes =>
		lanes.flatMap((bins, id) => [[id, sumOf(bins)]]).sort((a, b) => b[1] - a[1]).map(([id]) => id)));
	if (key === "cpus")
		return [...ids].sort((a, b) => a - b);
	const threads = new Set(data.threads.filter(({run}) => isRunShown(run)).map(({id}) => id));
	return [...new Set([...ids, ...data.markers.map(({thread}) => thread).filter(id => threads.has(id))])];
}

/** A lane's weight in the chosen range, and what share of that time it is. @param {Measure} event @param {number} weight */
function laneFigure(event, weight) {
	const whole = wholeTime(), [from, until] = chosenRange("range") ?? whole;
	const length = Math.min(until, whole[1]) - Math.max(from, whole[0]);
	const full = length * (isSpans(event) ? 1 : event.weightPerCpuTime);
	return amountText(weight, event.unit) + (full > 0 ? ` · ${shareText(Math.min(weight, full), full)}` : "");
}

export function timelineView() {
	const event = currentEvent();
	if (!hasTimes(event))
		return [card("Timeline", [], emptyNote(`The samples of ${event.name} have no times. Pick another event.`))];
	const key = chosen("by-cpu") ? "cpus" : "threads", span = chosenRange("window") ?? wholeTime();
	const busy = isSpans(event) ? shownEvents().find(other => hasTimes(other) && !isSpans(other)) ?? event : event;
	const asleep = key === "threads" ? shownEvents().find(isSpans) : undefined;
	const binCount = binCountFor(busy, span), bars = binByLane(busy, key, span, binCount);
	const full = busy.weightPerCpuTime * (span[1] - span[0]) / binCount || tallestBin(bars);
	const sleeps = asleep ? binByLane(asleep, key, span, SLEEP_BINS) : [], top = BARS_HEIGHT + (asleep ? SLEEP_HEIGHT + 2 : 1);
	const ids = laneIds(key, [bars, sleeps]), picks = chosenNumbers(key), weights = weightsOfContexts(event, key);
	const lanes = ids.slice(0, chosen("all-lanes") || isPrinting() ? undefined : LANES_AT_FIRST).map(id => {
		const canvas = laneCanvas(context => {
			context.globalAlpha = picks.length && !picks.includes(id) ? 0.3 : 1;
			paintBins(context, bars[id], {full, bottom: BARS_HEIGHT, height: BARS_HEIGHT - 3, colour: "busy"});
			paintBins(context, sleeps[id],
				{full: (span[1] - span[0]) / SLEEP_BINS, bottom: top - 1, height: SLEEP_HEIGHT, colour: "asleep"});
		}, top, key === "threads" ? markersOf(id) : {placed: [], rows: 0}, span);
		const label = el("button", {
			id: `lane-${id}`, title: contextTitle(key, id), "aria-pressed": picks.includes(id),
			onclick: () => toggleNumber(key, id),
		}, el("span", "", contextTitle(key, id)), el("small", "", laneFigure(event, weights.get(id) ?? 0)));
		return {canvas, label: styled(label, {height: canvas.style.height})};
	});
	return [card("Timeline", [
		chosen("range") !== chosen("window") && chosenRange("range") &&
			el("button", {id: "window", onclick: () => go({window: chosen("range")})}, "Zoom to range"),
		chosenRange("window") && el("button", {id: "whole", onclick: () => go({window: null})}, "Whole recording"),
		ids.length > LANES_AT_FIRST && toggle("all-lanes", `All ${ids.length} lanes`), toggle("by-cpu", "By CPU"),
	], el("div", "legend", el("span", "module", swatch(themeColour("busy")),
		`${busy.name}; a full bar is ${busy.weightPerCpuTime ? "one busy CPU" : "the tallest of all"}`),
		asleep && el("span", "module", swatch(themeColour("asleep")), "off the CPU"),
		el("span", "module", `Figures are ${event.name} in the range. Drag to choose one; click a name to pick it.`)),
	el("div", "lanes", el("div", "lane-names", lanes.map(({label}) => label)),
		rangeArea(span, [timeMarks(span), ...lanes.map(({canvas}) => canvas)]))), ...flameView()];
}
