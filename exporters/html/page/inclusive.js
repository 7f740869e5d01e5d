// Each function's cost, with its total from the calls where a profile has those in place of stacks. The rule is that of
// core/analysis/cost/inclusive.c.
import {rowsOf} from "./data.js";
import {aggregate, functionSums} from "./merged_tree.js";
import {rowTest} from "./weights.js";

/** @param {Measure} event */
export const hasTotals = ({hasStacks, hasCalls}) => hasStacks || hasCalls;

/** @param {Measure} event @param {Float64Array} byNode */
function callSums(event, byNode) {
	const arcs = rowsOf(event.arcs), passes = rowTest(arcs, null);
	const {keys, parents, entryOfNode} = aggregate("functions", byNode).mergedTree;
	/** @type {Map<number, {incoming: number, outgoing: number, isRecursive: boolean}>} */
	const sums = new Map();
	/** @param {number} fn */
	function sumOf(fn) {
		const sum = sums.get(fn) ?? {incoming: 0, outgoing: 0, isRecursive: false};
		sums.set(fn, sum);
		return sum;
	}
	for (let i = 0; i < arcs.weights.length; i++) {
		const entry = entryOfNode[arcs.nodes[i]], callee = keys[entry], caller = keys[parents[entry]];
		if (!passes(i) || !parents[entry])
			continue;
		const weight = caller === callee ? 0 : arcs.weights[i];
		sumOf(callee).incoming += weight;
		sumOf(callee).isRecursive ||= !weight;
		sumOf(caller).outgoing += weight;
	}
	return sums;
}

/** @param {{event: Measure, byNode: Float64Array, weight: number}} cost */
export function functionCosts({event, byNode, weight}) {
	const sums = functionSums(byNode);
	if (!event.hasCalls)
		return sums;
	const byFunction = new Map(sums.map(sum => [sum.key, sum]));
	for (const [key, {incoming, outgoing, isRecursive}] of callSums(event, byNode)) {
		const sum = byFunction.get(key) ?? {key, self: 0, total: 0, countedUntil: 0};
		sum.total = Math.min(Math.max(incoming, sum.total + (isRecursive && incoming ? 0 : outgoing)), weight);
		if (sum.total && !byFunction.has(key))
			sums.push(sum);
	}
	return sums;
}
