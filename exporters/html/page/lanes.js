// Cost over time, as bars on a canvas.
import {themeColour} from "./colours.js";
import {cachedLast, isSpans, rowsOf} from "./data.js";
import {filterKey, rowTest} from "./weights.js";

const MOST_BINS = 400, SAMPLES_OF_A_BUSY_BIN = 12;

const meanWeight = cachedLast((/** @type {Rows} */ {weights, samples}) =>
	weights.reduce((sum, weight) => sum + weight, 0) / samples.reduce((sum, count) => sum + count, 0));

/** A bin is wide enough for several samples, or one of them would fill it. @param {Measure} event @param {Pair} span */
export function binCountFor(event, [from, until]) {
	const count = event.weightPerCpuTime
		? (until - from) * event.weightPerCpuTime / meanWeight(rowsOf(event.rows)) / SAMPLES_OF_A_BUSY_BIN
		: Math.max(120, event.rows.timeSteps[1] / 24);
	return Math.max(1, Math.min(MOST_BINS, Math.round(count) || 1));
}

/** @typedef {?("threads" | "cpus")} Grouping */

/** @param {Measure} event @param {Grouping} grouping @param {number} from @param {number} until @param {number} count */
function sumIntoBins(event, grouping, from, until, count) {
	const rows = rowsOf(event.rows), lanes = grouping && rows[grouping], areSpans = isSpans(event);
	const passes = rowTest(rows, grouping), width = (until - from) / count;
	/** @type {Float64Array[]} */
	const binsByLane = [];
	for (let i = rows.untimed; i < rows.times.length; i++) {
		if (!passes(i))
			continue;
		const bins = binsByLane[lanes ? lanes[i] : 0] ??= new Float64Array(count), start = (rows.times[i] - from) / width;
		if (areSpans) {
			const end = Math.min(start + rows.weights[i] / width, count);
			for (let bin = Math.max(0, Math.floor(start)); bin < end; bin++)
				bins[bin] += (Math.min(end, bin + 1) - Math.max(start, bin)) * width;
		} else if (start >= 0 && start < count) {
			bins[start | 0] += rows.weights[i];
		}
	}
	return binsByLane;
}

const lastBins = cachedLast(/** @type {(picks: string, ...args: Parameters<typeof sumIntoBins>) => Float64Array[]} */
	(_picks, ...args) => sumIntoBins(...args));

/**
 * Weight by lane and by stretch of time. A lane is a thread or a CPU, and the other of the two filters applies; without
 * a grouping there is one lane, 0, and both apply.
 * @param {Measure} event @param {Grouping} grouping @param {Pair} span @param {number} count
 */
export function binByLane(event, grouping, [from, until], count) {
	return lastBins(filterKey(grouping ?? "range"), event, grouping, from, until, count);
}

/** @param {Float64Array[]} binsByLane */
export const tallestBin = binsByLane => binsByLane.reduce((most, bins) => Math.max(most, ...bins), 0);

/** @param {CanvasRenderingContext2D} context @param {Float64Array | undefined} bins
 * @param {{full: number, bottom: number, height: number, colour: string}} scale `full` is the weight of a whole bar */
export function paintBins(context, bins, {full, bottom, height, colour}) {
	const width = context.canvas.clientWidth / (bins?.length ?? 1);
	context.fillStyle = themeColour(colour);
	bins?.forEach((weight, bin) => {
		const bar = weight && Math.max(1, height * Math.min(1, weight / full)), left = Math.round(bin * width);
		context.fillRect(left, bottom - bar, Math.round((bin + 1) * width) - left, bar);
	});
}
