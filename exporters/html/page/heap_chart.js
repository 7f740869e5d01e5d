// The heap over time, stacked by the function that allocated.
import {isDark, neutralColour, seriesColour} from "./colours.js";
import {cached, nameOf, unpack} from "./data.js";
import {el, fill, svg, whenSized} from "./dom.js";
import {go} from "./state.js";
import {hideTooltip, showTooltip} from "./tooltip.js";
import {swatch} from "./widgets.js";
import {amountText, bytesText, roundStep} from "./words.js";

const SITES_CHARTED = 8, MARGIN = {left: 66, right: 12, top: 22, bottom: 24};

/** @param {Snapshot} snapshot */
const snapshotTotal = ({heap, extra, stacks}) => heap + extra + stacks;

/** @param {Heap} heap */
export const peakOf = heap => heap.snapshots.find(({isPeak}) => isPeak) ?? heap.snapshots[0];

/** @param {Heap} heap @param {number} time */
export function heapTimeText({timeUnit}, time) {
	if (timeUnit === "ms")
		return amountText(time * 1e6, "nanoseconds");
	if (timeUnit === "B")
		return `${bytesText(time)} of traffic`;
	return `${amountText(time, "count")} ${timeUnit === "dumps" ? timeUnit : "instructions"}`;
}

/** Bytes by allocating function. */
export const sitesOfSnapshot = cached((/** @type {Snapshot} */ snapshot) => {
	/** @type {Map<number, number>} */
	const bytes = new Map(), triples = unpack(snapshot.allocations);
	for (let at = 0; at < triples.length; at += 3)
		bytes.set(triples[at + 1], (bytes.get(triples[at + 1]) ?? 0) + triples[at + 2]);
	return new Map([...bytes].sort((a, b) => b[1] - a[1]));
});

/** The largest sites, and for each snapshot the top of each one's band. Between snapshots with a tree, the sites'
 * proportions are interpolated. */
const bandsOf = cached((/** @type {Heap} */ {snapshots}) => {
	const detailed = snapshots.filter(({isDetailed, heap}) => isDetailed && heap), largest = new Map();
	for (const [fn, bytes] of detailed.flatMap(snapshot => [...sitesOfSnapshot(snapshot)]))
		largest.set(fn, Math.max(largest.get(fn) ?? 0, bytes));
	const functions = [...largest.keys()].sort((a, b) => largest.get(b) - largest.get(a)).slice(0, SITES_CHARTED);
	const shareIn = (/** @type {Snapshot} */ at, /** @type {number} */ fn) => (sitesOfSnapshot(at).get(fn) ?? 0) / at.heap;
	const tops = snapshots.map(({number, time, heap}) => {
		const after = detailed.find(other => other.number >= number) ?? detailed[detailed.length - 1];
		const before = detailed.findLast(other => other.number <= number) ?? after;
		const along = after?.time > before?.time ? (time - before.time) / (after.time - before.time) : 0;
		let top = 0;
		return functions.map(fn => top += heap * (shareIn(before, fn) * (1 - along) + shareIn(after, fn) * along));
	});
	return {functions, tops};
});

/** @param {Heap} heap @param {Snapshot} shown @param {number} width @param {number} height */
function drawHeap(heap, shown, width, height) {
	const {snapshots} = heap, {functions, tops} = bandsOf(heap), dark = isDark(), peak = peakOf(heap);
	const end = Math.max(1, ...snapshots.map(({time}) => time)), most = Math.max(1, ...snapshots.map(snapshotTotal));
	const x = (/** @type {number} */ time) => MARGIN.left + (width - MARGIN.left - MARGIN.right) * time / end;
	const y = (/** @type {number} */ bytes) => height - MARGIN.bottom - (height - MARGIN.top - MARGIN.bottom) * bytes / most;
	/** @param {(snapshot: Snapshot, index: number) => number} top @param {string} colour */
	const area = (top, colour) => svg("path", {class: "area", fill: colour, d: `M${x(snapshots[0].time)} ${y(0)}${
		snapshots.map((snapshot, i) => `L${x(snapshot.time)} ${y(top(snapshot, i))}`).join("")}V${y(0)}z`});
	/** @param {number} span @param {number} step */
	const multiples = (span, step) => Array.from({length: Math.floor(span / step) + 1}, (_, i) => i * step);
	const isCrowded = snapshots.filter(({isDetailed}) => isDetailed).length > width / 8;
	const radiusOf = (/** @type {Snapshot} */ snapshot) => isCrowded && snapshot !== shown ? 0.75 : 3.5;
	const drawing = svg("svg", {width, height, "aria-hidden": true},
		multiples(most, 2 ** Math.max(0, Math.ceil(Math.log2(most / 5)))).flatMap(bytes => [
			svg("path", {class: "grid", d: `M${x(0)} ${y(bytes)}H${x(end)}`}),
			svg("text", {x: x(0) - 8, y: y(bytes) + 4, "text-anchor": "end"}, bytesText(bytes))]),
		multiples(end * 0.92, roundStep(end, width / 170)).map(time =>
			svg("text", {x: x(time), y: height - 4, "text-anchor": "middle"}, time ? heapTimeText(heap, time) : "0")),
		area(snapshotTotal, neutralColour(dark)),
		functions.map((_, band) => area((_snapshot, i) => tops[i][band], seriesColour(band, dark))).reverse(),
		svg("path", {class: "shown", d: `M${x(shown.time)} ${y(0)}V${MARGIN.top - 4}`}),
		svg("text", {x: Math.min(x(peak.time), width - 24), y: 12, "text-anchor": "middle"}, "peak"),
		snapshots.filter(({isDetailed}) => isDetailed).map(snapshot => svg("circle",
			{class: snapshot === shown ? "current" : "", cx: x(snapshot.time), cy: y(snapshotTotal(snapshot)), r: radiusOf(snapshot)})));
	return {drawing, x};
}

/** A click or an arrow key opens a snapshot that has a tree. @param {Heap} heap @param {Snapshot} shown */
export function heapChart(heap, shown, height = 260) {
	const detailed = heap.snapshots.filter(({isDetailed}) => isDetailed), choices = detailed.length ? detailed : heap.snapshots;
	let xOf = (/** @type {number} */ time) => time;
	/** @param {MouseEvent} event @returns {Snapshot} */
	function nearest({clientX}) {
		const distance = (/** @type {Snapshot} */ {time}) => Math.abs(chart.getBoundingClientRect().left + xOf(time) - clientX);
		return choices.reduce((best, snapshot) => distance(snapshot) < distance(best) ? snapshot : best);
	}
	const openSnapshot = (/** @type {Snapshot} */ {number}) => go({view: "heap", snapshot: number, zoom: null});
	/** @type {HTMLElement} */
	const chart = el("div", {
		id: "heap-chart", tabindex: 0, role: "application", "aria-label": "Heap over time. Left and right choose a snapshot.",
		onclick: event => openSnapshot(nearest(event)), onpointerleave: hideTooltip,
		onpointermove(event) {
			const snapshot = nearest(event);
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
		const {drawing, x} = drawHeap(heap, shown, chart.clientWidth, height);
		xOf = x;
		fill(chart, [drawing]);
	});
	return [el("div", "legend",
		bandsOf(heap).functions.map((fn, band) => el("span", "module", swatch(seriesColour(band, isDark())), nameOf(fn))),
		el("span", "module", swatch(neutralColour(isDark())), "other sites, overhead and stacks")), chart];
}
