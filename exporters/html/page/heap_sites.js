// What each function holds in a heap's snapshots.
import {cached, data, nameOf, unpack} from "./data.js";
import {baseName} from "./words.js";

const SITES_CHARTED = 8;

/** @param {Heap} heap */
export const peakOf = heap => heap.snapshots.find(({isPeak}) => isPeak) ?? heap.snapshots[0];

/** Bytes by allocating function, the largest first. */
export const sitesOfSnapshot = cached((/** @type {Snapshot} */ snapshot) => {
	/** @type {Map<number, number>} */
	const bytes = new Map(), triples = unpack(snapshot.allocations);
	for (let at = 0; at < triples.length; at += 3)
		bytes.set(triples[at + 1], (bytes.get(triples[at + 1]) ?? 0) + triples[at + 2]);
	return new Map([...bytes].sort((a, b) => b[1] - a[1]));
});

/** The largest sites, and for each snapshot the top of each one's band. A snapshot without a tree keeps the bytes of the
 * last that had one, scaled down if the heap has shrunk, so growth that no tree explains belongs to no site. */
export const bandsOf = cached((/** @type {Heap} */ {snapshots}) => {
	const largest = new Map();
	for (const [fn, bytes] of snapshots.flatMap(snapshot => [...sitesOfSnapshot(snapshot)]))
		largest.set(fn, Math.max(largest.get(fn) ?? 0, bytes));
	const functions = [...largest.keys()].sort((a, b) => largest.get(b) - largest.get(a)).slice(0, SITES_CHARTED);
	let known = snapshots[0];
	const tops = snapshots.map(snapshot => {
		known = snapshot.isDetailed ? snapshot : known;
		const scale = Math.min(1, snapshot.heap / known.heap) || 0;
		let top = 0;
		return functions.map(fn => top += scale * (sitesOfSnapshot(known).get(fn) ?? 0));
	});
	return {functions, tops};
});

/** Adds the module to a name that another of the functions has too. @param {number} fn @param {number[]} functions */
export function siteTitle(fn, functions) {
	const isShared = functions.some(other => other !== fn && nameOf(other) === nameOf(fn));
	return isShared ? `${nameOf(fn)} (${baseName(data.functions[fn].module) || "no module"})` : nameOf(fn);
}
