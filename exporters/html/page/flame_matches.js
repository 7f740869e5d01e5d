// The places in a flame graph where a search matches.

// Stepping through more than these is of no use.
const MOST_MATCHES = 1000;

/**
 * The first match on each way from the root, as zoom paths with the heaviest first, and the weight of all matches.
 * @param {Aggregated} aggregated @param {boolean[]} matches by function @param {boolean} isInverted
 */
export function matchingPaths({mergedTree: {keys, parents}, self, total}, matches, isInverted) {
	// For each entry, the nearest match at or above it.
	const nearest = new Uint32Array(keys.length);
	/** @type {[leaf: number, end: number, weight: number][]} */
	const ways = [];
	for (let entry = 1; entry < keys.length; entry++) {
		const above = nearest[parents[entry]];
		nearest[entry] = matches[keys[entry]] ? entry : above;
		if (isInverted && nearest[entry] && self[entry])
			ways.push([entry, parents[nearest[entry]], self[entry]]);
		else if (!isInverted && nearest[entry] && !above && total[entry])
			ways.push([entry, 0, total[entry]]);
	}
	/** @type {Map<string, number>} */
	const weights = new Map();
	for (const [leaf, end, weight] of ways.sort((a, b) => b[2] - a[2]).slice(0, MOST_MATCHES)) {
		const upward = [];
		for (let entry = leaf; entry !== end; entry = parents[entry])
			upward.push(keys[entry]);
		const path = (isInverted ? upward : upward.reverse()).join("_");
		weights.set(path, (weights.get(path) ?? 0) + weight);
	}
	return {
		paths: [...weights].sort((a, b) => b[1] - a[1]).map(([path]) => path),
		weight: ways.reduce((sum, [, , weight]) => sum + weight, 0),
	};
}
