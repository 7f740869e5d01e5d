// The recording, unpacked.
import {byId} from "./dom.js";

/** @param {string} id */
async function inflate(id) {
	const text = atob(byId(id).textContent ?? ""), bytes = new Uint8Array(text.length);
	for (let i = 0; i < text.length; i++)
		bytes[i] = text.charCodeAt(i);
	const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
	return new Uint8Array(await new Response(stream).arrayBuffer());
}

const [jsonBytes, packedBytes] = await Promise.all([inflate("json"), inflate("numbers")]);

/** @type {Payload} */
export const data = {
	filters: [], runs: [], threads: [], markers: [], events: [], heaps: [], trustByRun: {},
	...JSON.parse(new TextDecoder().decode(jsonBytes)),
};
data.functions.unshift({name: "all", brief: "all", module: "", hasName: false, isCutMark: false});
data.files.unshift({path: ""});

/** @template {Uint32Array | Float64Array} T @param {T} values @param {number} at */
function unpackInto(values, at) {
	const bytes = packedBytes;
	for (let i = 0; i < values.length; i++) {
		let byte = bytes[at++], value = byte & 127;
		for (let scale = 128; byte > 127; scale *= 128) {
			byte = bytes[at++];
			value += (byte & 127) * scale;
		}
		values[i] = value;
	}
	return values;
}

/** @param {Column} column */
export const unpack = ([at, count]) => unpackInto(new Float64Array(count), at);

/** @param {Column} column */
const unpackIds = ([at, count]) => unpackInto(new Uint32Array(count), at);

/** Remembers the last result, for as long as the arguments stay the same.
 * @template {unknown[]} A @template V @param {(...args: A) => V} compute @returns {(...args: A) => V} */
export function cachedLast(compute) {
	/** @type {{args: A, result: V} | undefined} */
	let last;
	return (...args) => {
		if (!last || last.args.some((arg, i) => arg !== args[i]))
			last = {args, result: compute(...args)};
		return last.result;
	};
}

/** Remembers each result. @template K, V @param {(key: K) => V} compute @returns {(key: K) => V} */
export function cached(compute) {
	const results = new Map();
	return key => results.get(key) ?? results.set(key, compute(key)).get(key);
}

function unpackSites() {
	const fields = unpackIds(data.sites), all = [{fn: 0, module: 0, file: 0, line: 0, isInlined: false, isOwn: false}];
	for (let at = 0; at < fields.length; at += 5) {
		const [fn, module, file, line, flags] = fields.subarray(at, at + 5);
		all.push({fn, module, file, line, isInlined: (flags & 1) > 0, isOwn: (flags & 2) > 0});
	}
	return all;
}

function unpackNodes() {
	const steps = unpackIds(data.nodeParents), count = steps.length + 1;
	const all = {count, parents: new Uint32Array(count), sites: new Uint32Array(count)};
	all.sites.set(unpackIds(data.nodeSites), 1);
	for (let node = 1; node < count; node++)
		all.parents[node] = node - steps[node - 1];
	return all;
}

/** @type {Site[]} */
export const sites = unpackSites();
/** Every recorded stack, as a site under its caller's node. @type {Nodes} */
export const nodes = unpackNodes();

/** @type {(packed: PackedRows) => Rows} */
export const rowsOf = cached(packed => {
	const steps = unpack(packed.timeSteps), weights = unpack(packed.weights);
	const untimed = weights.length - steps.length, times = new Float64Array(weights.length);
	for (let i = 0, time = 0; i < steps.length; i++) {
		const half = Math.floor(steps[i] / 2);
		times[untimed + i] = time += steps[i] > half * 2 ? -half - 1 : half;
	}
	return {
		runs: unpackIds(packed.runs), threads: unpackIds(packed.threads), cpus: unpackIds(packed.cpus),
		nodes: unpackIds(packed.nodes), samples: unpack(packed.samples), weights, times, untimed,
	};
});

/** @param {Measure} event */
export const hasTimes = event => event.rows.timeSteps[1] > 0;

/** Whether each sample is a stretch of time, as long as its weight. @param {Measure} event */
export const isSpans = event => event.isSpan;

/** Derived events only restate the findings or the heap's peak. @param {Measure} event */
export const isSampled = event => !event.isDerived;

/** @param {number} fn */
export const nameOf = fn => data.hasFullNames ? data.functions[fn].name : data.functions[fn].brief;

const threadsById = new Map(data.threads.map(thread => [thread.id, thread]));

/** @param {number} id */
export function threadTitle(id) {
	const thread = threadsById.get(id);
	if (!thread)
		return "[unknown]";
	const run = data.runs.length > 1 ? ` · run ${thread.run}` : "";
	return `${thread.name ?? "[unknown]"}${thread.tid < 0 ? "" : ` (${thread.tid})`}${run}`;
}
