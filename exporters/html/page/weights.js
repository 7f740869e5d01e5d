// The cost that passes the reader's filters. Every view of cost starts from it.
import {cached, cachedLast, data, isSampled, isSpans, nodes, rowsOf} from "./data.js";
import {chosen, chosenNumbers, chosenRange} from "./state.js";

export const currentEvent = () =>
	data.events.find(event => event.name === chosen("event")) ?? data.events.find(isSampled) ?? data.events[0];

/** A table by id of what is picked; null if nothing is, which lets everything pass. @param {string} key */
export function picked(key) {
	const ids = chosenNumbers(key).filter(id => id >= 0 && id < 1 << 24);
	const table = ids.length ? new Uint8Array(Math.max(...ids) + 1) : null;
	for (const id of ids)
		/** @type {Uint8Array} */ (table)[id] = 1;
	return table;
}

/** @param {Rows} rows @param {boolean} areSpans of which only the part inside the range counts */
export function filterRows(rows, areSpans) {
	const threads = picked("threads"), cpus = picked("cpus"), range = chosenRange("range");
	const byNode = new Float64Array(nodes.count), from = range?.[0] ?? 0, until = range?.[1] ?? 0;
	const {weights, times, nodes: leaves, samples: counts} = rows, sums = new Float64Array(2);
	for (let i = range ? rows.untimed : 0; i < weights.length; i++) {
		if ((threads && !threads[rows.threads[i]]) || (cpus && !cpus[rows.cpus[i]]))
			continue;
		let part = weights[i];
		if (range) {
			const time = times[i];
			if (areSpans)
				part = Math.min(time + part, until) - Math.max(time, from);
			if (areSpans ? part <= 0 : time < from || time >= until)
				continue;
		}
		byNode[leaves[i]] += part;
		sums[0] += part;
		sums[1] += counts[i];
	}
	return {byNode, weight: sums[0], samples: sums[1]};
}

/** Changes whenever a thread, a CPU or a range is picked. */
const filterKey = () => ["threads", "cpus", "range"].map(chosen).join("/");

const filteredCost = cachedLast(/** @type {(event: Measure, key: string) => ReturnType<typeof filterRows>} */
	(event => filterRows(rowsOf(event.rows), isSpans(event))));

export function currentCost() {
	const event = currentEvent();
	return {...filteredCost(event, filterKey()), event, unit: event.unit};
}

/** @param {Uint32Array} ids @param {Float64Array} weights @returns {Map<number, number>} the heaviest first */
function weightsById(ids, weights) {
	/** @type {{sum: number}[]} */
	const sums = [];
	for (let i = 0; i < ids.length; i++)
		(sums[ids[i]] ??= {sum: 0}).sum += weights[i];
	return new Map(sums.flatMap(({sum}, id) => [/** @type {Pair} */ ([id, sum])]).sort((a, b) => b[1] - a[1]));
}

/** Each thread's and each CPU's weight, unfiltered. */
export const contextsOf = cached((/** @type {Measure} */ event) => {
	const rows = rowsOf(event.rows);
	return {threads: weightsById(rows.threads, rows.weights), cpus: weightsById(rows.cpus, rows.weights)};
});
