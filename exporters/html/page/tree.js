// Call trees over an aggregated tree. Only the branches that are shown are ever built.
import {data} from "./data.js";

/** @param {Omit<Branch, "children">} fields @param {(branch: Branch) => Branch[]} findChildren */
function lazyBranch(fields, findChildren) {
	/** @type {Branch[] | undefined} */
	let children;
	/** @type {Branch} */
	const branch = Object.assign(fields, {
		children: () => children ??= findChildren(branch).sort((a, b) => b.total - a.total || a.fn - b.fn),
	});
	return branch;
}

/** @param {Aggregated} aggregated @param {Aggregated} [other] of the same mergedTree */
export function topDown({mergedTree, self, total}, other) {
	/** @param {number} entry @param {?Branch} parent @returns {Branch} */
	const branchAt = (entry, parent) => lazyBranch({
		fn: mergedTree.keys[entry], parent, self: self[entry], total: total[entry], other: other?.total[entry] ?? 0,
		isInlined: mergedTree.isInlined[entry] > 0,
	}, branch => {
		const children = [];
		for (let child = entry + 1; child < mergedTree.ends[entry]; child = mergedTree.ends[child])
			if (total[child])
				children.push(branchAt(child, branch));
		return children;
	});
	return branchAt(0, null);
}

/** The functions with self cost, and under each its callers. @param {Aggregated} aggregated @param {Aggregated} [other] */
export function bottomUp({mergedTree, self, total}, other) {
	const groupOfFunction = new Int32Array(data.functions.length).fill(-1);
	/** @param {Branch} parent @param {number[]} walks pairs of a stack's leaf and the entry that its walk is at */
	function callers(parent, walks) {
		const groups = [];
		for (let i = 0; i < walks.length; i += 2) {
			const leaf = walks[i], entry = walks[i + 1], fn = mergedTree.keys[entry];
			if (groupOfFunction[fn] < 0) {
				const fields = {fn, parent, self: 0, total: 0, other: 0, isInlined: true};
				groupOfFunction[fn] = groups.push({fields, onward: /** @type {number[]} */ ([])}) - 1;
			}
			const {fields, onward} = groups[groupOfFunction[fn]];
			fields.total += self[leaf];
			fields.self += entry === leaf ? self[leaf] : 0;
			fields.other += other ? other.self[leaf] : 0;
			fields.isInlined &&= mergedTree.isInlined[entry] > 0;
			if (mergedTree.parents[entry])
				onward.push(leaf, mergedTree.parents[entry]);
		}
		for (const {fields} of groups)
			groupOfFunction[fields.fn] = -1;
		return groups.filter(({fields}) => fields.total)
			.map(/** @returns {Branch} */ ({fields, onward}) => lazyBranch(fields, branch => callers(branch, onward)));
	}
	/** @type {number[]} */
	const leaves = [];
	for (let entry = 1; entry < self.length; entry++)
		if (self[entry] || other?.self[entry])
			leaves.push(entry, entry);
	const root = {fn: 0, parent: null, self: 0, total: total[0], other: other?.total[0] ?? 0, isInlined: false};
	return lazyBranch(root, branch => callers(branch, leaves));
}

/** From the root down to `branch`. @param {Branch} branch */
export function ancestry(branch) {
	const path = [];
	for (let at = /** @type {?Branch} */ (branch); at; at = at.parent)
		path.push(at);
	return path.reverse();
}

/** How a link names the branch. @param {Branch} branch */
export const pathTo = branch => ancestry(branch).slice(1).map(({fn}) => fn).join("_");

/** As far along `functions` as the tree goes. @param {Branch} root @param {number[]} functions */
export function follow(root, functions) {
	let branch = root;
	for (const fn of functions) {
		const child = branch.children().find(candidate => candidate.fn === fn);
		if (!child)
			break;
		branch = child;
	}
	return branch;
}
