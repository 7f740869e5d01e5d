// The stretch of time that is drawn, its marks, and dragging a range out of it.
import {cached, data, hasTimes, isSpans, rowsOf} from "./data.js";
import {el, styled} from "./dom.js";
import {chosenRun} from "./runs.js";
import {chosenRange, go} from "./state.js";
import {roundStep} from "./words.js";

const LEAST_DRAG = 3;

const extentOf = cached(/** @param {number | undefined} run @returns {Pair} */ run => {
	let from = Infinity, until = 0;
	for (const event of data.events.filter(hasTimes)) {
		const {runs, times, weights, untimed} = rowsOf(event.rows), areSpans = isSpans(event);
		for (let i = untimed; i < times.length; i++) {
			if (run && runs[i] !== run)
				continue;
			from = Math.min(from, times[i]);
			until = Math.max(until, times[i] + (areSpans ? weights[i] : 0));
		}
	}
	from = Math.min(from, until);
	return [from, Math.max(until + 1, from + 1000)];
});

export const wholeTime = () => extentOf(chosenRun()?.id);

/** @param {number} time @param {Pair} span */
const percentAt = (time, [from, until]) => Math.max(0, Math.min(100, 100 * (time - from) / (until - from)));

/** @param {Pair} span */
export function timeMarks(span) {
	const step = roundStep(span[1] - span[0], innerWidth < 1000 ? 5 : 10);
	const digits = Math.min(9, Math.max(0, 9 - Math.floor(Math.log10(step))));
	const marks = [];
	for (let i = 0; i <= 10; i++) {
		const time = (Math.ceil(span[0] / step) + i) * step;
		if (percentAt(time, span) < 96)
			marks.push(styled(el("span", "", `${(time / 1e9).toFixed(digits)} s`), {left: `${percentAt(time, span)}%`}));
	}
	return el("div", "marks", marks);
}

/** Shows the chosen range over `content`, and lets the pointer drag another. A click clears it.
 * @param {Pair} span @param {Child[]} content */
export function rangeArea(span, content) {
	const band = el("div", "band");
	/** @param {?Pair} range */
	function show(range) {
		band.hidden = !range;
		if (range)
			styled(band, {left: `${percentAt(range[0], span)}%`, right: `${100 - percentAt(range[1], span)}%`});
	}
	/** @param {number} clientX */
	function timeAt(clientX) {
		const {left, width} = area.getBoundingClientRect();
		return Math.round(span[0] + (span[1] - span[0]) * Math.max(0, Math.min(1, (clientX - left) / width)));
	}
	/** @type {?number} */
	let start = null;
	/** @param {number} a @param {number} b @returns {?Pair} */
	const between = (a, b) => Math.abs(a - b) < LEAST_DRAG ? null : [timeAt(Math.min(a, b)), timeAt(Math.max(a, b))];
	const area = el("div", {
		class: "range-area",
		onpointerdown(event) {
			if (event.button)
				return;
			start = event.clientX;
			area.setPointerCapture(event.pointerId);
		},
		onpointermove: event => start === null || show(between(start, event.clientX)),
		onpointerup: event => start === null || go({range: between(start, event.clientX)?.join("_") ?? null}),
	}, content, band);
	show(chosenRange("range"));
	return area;
}
