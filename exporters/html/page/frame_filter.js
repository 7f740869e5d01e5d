// Focus, ignore, hide and fold, as on the command line. tests/vectors/frame_filters.tsv holds both to that.

/**
 * @typedef {object} SiteVerdict
 * @property {boolean} isFocused true for every site if there is no focus
 * @property {boolean} isIgnored
 * @property {boolean} isHidden
 * @property {boolean} isCutMark it stays, but is no code
 * @property {number} fn 0 for code without a name, which is never taken for a recursion
 */

const LONGEST_CYCLE = 16;
const HAS_FOCUS = 1, HAS_IGNORED = 2, HAS_CODE = 4;

/** The length of the shortest cycle that a call of `fn` on top of `node` would repeat, or 0.
 * @param {Nodes} made @param {SiteVerdict[]} verdicts @param {number} node @param {number} fn */
function repeatedCycle(made, verdicts, node, fn) {
	const top = [fn];
	for (; node && top.length < 2 * LONGEST_CYCLE; node = made.parents[node])
		top.push(verdicts[made.sites[node]].fn);
	for (let length = 1; 2 * length <= top.length; length++) {
		let same = 0;
		while (same < length && top[same] && top[same] === top[same + length])
			same++;
		if (same === length)
			return length;
	}
	return 0;
}

/**
 * Makes the stacks that are shown. `shownOf` leads to them from the recorded nodes.
 * @param {Nodes} recorded @param {SiteVerdict[]} verdicts by site @param {boolean} foldsRecursion
 * @param {number} placeholder the site that stands for a stack whose frames are all hidden
 */
export function filterStacks(recorded, verdicts, foldsRecursion, placeholder) {
	const {count} = recorded, made = {count: 1, parents: new Uint32Array(count), sites: new Uint32Array(count)};
	const kept = new Uint32Array(count), marks = new Uint8Array(count);
	const shownOf = new Uint32Array(count), isDropped = new Uint8Array(count);
	/** @param {number} parent @param {number} site */
	function add(parent, site) {
		made.parents[made.count] = parent;
		made.sites[made.count] = site;
		return made.count++;
	}
	for (let node = 1; node < count; node++) {
		const parent = recorded.parents[node], site = recorded.sites[node];
		const {isFocused, isIgnored, isHidden, isCutMark, fn} = verdicts[site];
		marks[node] = marks[parent] | (isFocused ? HAS_FOCUS : 0) | (isIgnored ? HAS_IGNORED : 0) |
			(isHidden || isCutMark ? 0 : HAS_CODE);
		let top = kept[parent];
		if (!isHidden) {
			for (let cycle = foldsRecursion ? repeatedCycle(made, verdicts, top, fn) : 0; cycle; cycle--)
				top = made.parents[top];
			top = add(top, site);
		}
		kept[node] = top;
		shownOf[node] = isHidden && !(marks[node] & HAS_CODE) ? add(top, placeholder) : top;
		isDropped[node] = Number((marks[node] & (HAS_FOCUS | HAS_IGNORED)) !== HAS_FOCUS);
	}
	return {...made, shownOf, isDropped};
}
