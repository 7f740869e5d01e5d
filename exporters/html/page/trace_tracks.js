// A scheduling trace, unpacked and sorted into the lanes of each thread's and each CPU's track.
import {cached, unpack} from "./data.js";

export const SPAN_KINDS = ["running", "runnable", "sleeping", "blocked", "interrupt", "slice", "async", "counter", "message"];
export const SPAN = {running: 0, runnable: 1, sleeping: 2, blocked: 3, interrupt: 4, slice: 5, async: 6, counter: 7};
export const SPAN_FLAGS = {open: 1 << 4, latency: 2 << 4};
const DEEPEST_SLICE = 5;

/**
 * @typedef {Record<"threads" | "kinds" | "starts" | "ends" | "cpus" | "names" | "others", Float64Array>} Spans `kinds` has
 *     the flags above its low four bits, and `others` has a counter's value
 * @typedef {{thread: number, cpu: number, lanes: number[][], busy: number, bins?: Float64Array}} Track A lane lists spans
 *     by their ends. The first has a thread's states, or what a CPU ran. A CPU's track has no thread
 */

/** @param {number} value */
const fromZigzag = value => value % 2 ? -(value + 1) / 2 : value / 2;

/** @type {(trace: Trace) => Spans} */
export const spansOf = cached(({spans}) => {
	const ends = unpack(spans.endSteps), starts = unpack(spans.lengths);
	for (let i = 0, end = 0; i < ends.length; i++) {
		ends[i] = end += fromZigzag(ends[i]);
		starts[i] = end - starts[i];
	}
	return {threads: unpack(spans.threads), kinds: unpack(spans.kinds), starts, ends,
		cpus: unpack(spans.cpus).map(cpu => cpu - 1), names: unpack(spans.names), others: unpack(spans.others).map(fromZigzag)};
});

/** @param {Spans} spans @param {number} span */
export const kindOf = (spans, span) => spans.kinds[span] & 15;

/** Seen from the end, a slice comes before those inside it. @param {Spans} spans @param {number[]} slices */
function lanesByDepth(spans, slices) {
	/** @type {number[][]} */
	const lanes = [];
	/** @type {number[]} */
	const around = [];
	for (let i = slices.length; i--;) {
		while (around.length && around[around.length - 1] >= spans.ends[slices[i]])
			around.pop();
		if (around.length < DEEPEST_SLICE)
			(lanes[around.length] ??= []).push(slices[i]);
		around.push(spans.starts[slices[i]]);
	}
	return lanes.map(lane => lane.reverse());
}

/** @param {Trace} trace @param {number} run @returns {{threads: Map<number, Track>, cpus: Track[]}} */
export function tracksOf(trace, run) {
	const spans = spansOf(trace);
	/** @type {Map<number, Track>} */
	const threads = new Map();
	/** @type {Map<number, Track>} */
	const cpus = new Map();
	/** @param {number} thread @param {number} cpu */
	function trackOf(thread, cpu) {
		const [tracks, key] = thread ? [threads, thread] : [cpus, cpu];
		const track = tracks.get(key) ?? {thread, cpu, lanes: [[], [], [], []], busy: 0};
		tracks.set(key, track);
		return track;
	}
	for (let span = 0; span < spans.ends.length; span++) {
		const thread = trace.threads[spans.threads[span]], kind = kindOf(spans, span), cpu = spans.cpus[span];
		if (thread.run !== run)
			continue;
		if (cpu >= 0 && (kind === SPAN.interrupt || (kind === SPAN.running && thread.tid)))
			trackOf(0, cpu).lanes[Number(kind === SPAN.interrupt)].push(span);
		if (!thread.tid || kind === SPAN.interrupt)
			continue;
		const track = trackOf(spans.threads[span], -1);
		track.lanes[Math.max(0, Math.min(kind, SPAN.counter) - SPAN.interrupt)].push(span);
		track.busy += kind === SPAN.running ? spans.ends[span] - spans.starts[span] : 0;
	}
	const width = trace.runs.find(({id}) => id === run)?.binWidth ?? 0;
	for (const {thread, cpu, percents} of trace.bins.filter(bins => bins.run === run && (bins.thread || bins.cpu >= 0))) {
		const track = trackOf(thread, cpu);
		track.bins = unpack(percents);
		track.busy += track.bins.reduce((sum, percent) => sum + percent) * width / 100;
	}
	for (const track of [...threads.values(), ...cpus.values()]) {
		const [first, second, ...rest] = track.lanes;
		track.lanes = [first, ...[...track.thread ? lanesByDepth(spans, second) : [second], ...rest].filter(lane => lane.length)];
	}
	return {threads, cpus: [...cpus.values()].sort((a, b) => a.cpu - b.cpu)};
}

/** The place in the lane of the first span that ends at or after `time`. @param {Spans} spans @param {number[]} lane
 * @param {number} time */
export function firstEndingAfter(spans, lane, time) {
	let low = 0;
	for (let high = lane.length; low < high;) {
		const middle = (low + high) >> 1;
		if (spans.ends[lane[middle]] < time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

/** The span at a time, or within `slack` of it. @param {Spans} spans @param {number[]} lane @param {number} time
 * @returns {number | undefined} */
export function spanAt(spans, lane, time, slack = 0) {
	const place = firstEndingAfter(spans, lane, time), [before, span] = [lane[place - 1], lane[place]];
	if (span !== undefined && spans.starts[span] <= time + slack)
		return span;
	return before !== undefined && spans.ends[before] >= time - slack ? before : undefined;
}
