// Stacks merged by function, module or line.
//
// The page receives one tree of call sites. For each key (function, module, file or line) that tree is merged once:
// siblings with the same key become one entry, and entries are stored in depth-first order, so that a subtree is a range.
// Only a frame filter changes the trees; the others change the weights. `aggregate` adds them to the entries and sums
// each subtree in one backward pass.
import {cached, cachedLast, data, sites} from "./data.js";
import {shownStacks} from "./shown_stacks.js";

/** @typedef {ReturnType<typeof shownStacks>} Stacks */
/** @typedef {(site: Site, id: number) => number} KeyOfSite */

/** @param {Stacks} nodes @param {KeyOfSite} keyOf @param {boolean} mergesRepeats */
function mergeNodes(nodes, keyOf, mergesRepeats) {
	const {count} = nodes, keyOfSite = Uint32Array.from(sites, keyOf);
	const parents = new Uint32Array(count), keys = new Uint32Array(count), entryOfNode = new Uint32Array(count);
	const bits = Math.ceil(Math.log2(count)) + 1, slots = new Uint32Array(2 ** bits), mask = slots.length - 1;
	let size = 1;
	for (let node = 1; node < count; node++) {
		const parent = entryOfNode[nodes.parents[node]], key = keyOfSite[nodes.sites[node]];
		if (mergesRepeats && parent && keys[parent] === key) {
			entryOfNode[node] = parent;
			continue;
		}
		let slot = Math.imul(Math.imul(parent, 0x85ebca6b) ^ key, 0x9e3779b1) >>> (32 - bits);
		while (slots[slot] && (parents[slots[slot]] !== parent || keys[slots[slot]] !== key))
			slot = (slot + 1) & mask;
		if (!slots[slot]) {
			parents[size] = parent;
			keys[size] = key;
			slots[slot] = size++;
		}
		entryOfNode[node] = slots[slot];
	}
	return {size, parents, keys, entryOfNode};
}

/** @param {Stacks} nodes @param {KeyOfSite} keyOf @returns {MergedTree} */
function buildMergedTree(nodes, keyOf, mergesRepeats = false) {
	const merged = mergeNodes(nodes, keyOf, mergesRepeats), {size} = merged;
	const spans = new Uint32Array(size).fill(1), places = new Uint32Array(size);
	const parents = new Uint32Array(size), keys = new Uint32Array(size), ends = new Uint32Array(size);
	for (let i = size - 1; i > 0; i--)
		spans[merged.parents[i]] += spans[i];
	// Each entry's end moves on as its children are placed.
	ends[0] = 1;
	for (let i = 1; i < size; i++) {
		const parent = places[merged.parents[i]], place = places[i] = ends[parent];
		ends[parent] += spans[i];
		ends[place] = place + 1;
		parents[place] = parent;
		keys[place] = merged.keys[i];
	}
	const isInlined = new Uint8Array(size).fill(1);
	for (let node = 0; node < nodes.count; node++)
		if (!sites[nodes.sites[node]].isInlined)
			isInlined[places[merged.entryOfNode[node]]] = 0;
	const entryOfNode = new Uint32Array(nodes.shownOf.length);
	for (let node = 1; node < entryOfNode.length; node++)
		entryOfNode[node] = nodes.isDropped[node] ? 0 : places[merged.entryOfNode[nodes.shownOf[node]]];
	return {parents, keys, ends, entryOfNode, isInlined};
}

/** Source lines, as keys of the merged tree "lines". Key 0 is what has no line. @type {{file: number, line: number}[]} */
export const sourceLines = [{file: 0, line: 0}];

const lineKey = cached((/** @type {string} */ place) => {
	const [file, line] = place.split(":").map(Number);
	return sourceLines.push({file, line}) - 1;
});

/** @satisfies {Record<string, (stacks: Stacks) => MergedTree>} */
const TREES = {
	functions: stacks => buildMergedTree(stacks, site => site.fn),
	sites: stacks => buildMergedTree(stacks, (_site, id) => id),
	modules: stacks => buildMergedTree(stacks, site => site.module, true),
	files: stacks => buildMergedTree(stacks, site => site.file, true),
	lines: stacks => buildMergedTree(stacks, site => site.file && site.line ? lineKey(`${site.file}:${site.line}`) : 0),
};

/** @param {MergedTree} mergedTree @param {Float64Array} byNode @returns {Aggregated} */
function aggregateTree(mergedTree, byNode) {
	const self = new Float64Array(mergedTree.keys.length);
	for (let node = 1; node < byNode.length; node++)
		self[mergedTree.entryOfNode[node]] += byNode[node];
	self[0] = 0;
	const total = self.slice();
	for (let entry = total.length - 1; entry > 0; entry--)
		total[mergedTree.parents[entry]] += total[entry];
	return {mergedTree, self, total};
}

const aggregatorFor = cached((/** @type {keyof TREES} */ name) => {
	const treeOf = cachedLast(TREES[name]), aggregateLast = cachedLast(aggregateTree);
	return (/** @type {Float64Array} */ byNode) => aggregateLast(treeOf(shownStacks()), byNode);
});

/** @param {keyof TREES} name @param {Float64Array} byNode */
export const aggregate = (name, byNode) => aggregatorFor(name)(byNode);

/**
 * Self and total cost by key, the greatest self cost first. A stack counts once, however often the key is on it.
 * @param {Aggregated} aggregated @param {(entry: number) => number} keyOf negative to skip an entry
 */
export function sumByKey({mergedTree, self, total}, keyOf = entry => mergedTree.keys[entry]) {
	/** @type {{key: number, self: number, total: number, countedUntil: number}[]} */
	const sums = new Array(Math.max(sites.length, data.functions.length));
	for (let entry = 1; entry < total.length; entry++) {
		const key = total[entry] ? keyOf(entry) : -1;
		if (key < 0)
			continue;
		const sum = sums[key] ??= {key, self: 0, total: 0, countedUntil: 0};
		sum.self += self[entry];
		if (entry >= sum.countedUntil) {
			sum.total += total[entry];
			sum.countedUntil = mergedTree.ends[entry];
		}
	}
	return sums.filter(Boolean).sort((a, b) => b.self - a.self || b.total - a.total);
}

/** The marks at the roots of cut stacks are no functions. @param {Float64Array} byNode */
export function functionSums(byNode) {
	return sumByKey(aggregate("functions", byNode)).filter(sum => sum.self || !data.functions[sum.key].isCutMark);
}
