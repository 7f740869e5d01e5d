// The cost that passes the reader's filters. Every view of cost starts from it.
import {cachedLast, data, isSampled, isSpans, nodes, rowsOf} from "./data.js";
import {chosenRun, isRunShown} from "./runs.js";
import {frameFilterKey, shownStacks} from "./shown_stacks.js";
import {chosen, chosenNumbers, chosenRange} from "./state.js";

/** @typedef {"threads" | "cpus"} Context */

export const shownEvents = () => data.events.filter(({runs}) => !chosenRun() || runs.some(isRunShown));

export function currentEvent() {
	const events = shownEvents();
	return events.find(event => event.name === chosen("event")) ?? events.find(isSampled) ?? events[0] ?? data.events[0];
}

/** A table by id of what is picked; null if nothing is, which lets everything pass. @param {string} key */
function picked(key) {
	const ids = chosenNumbers(key).filter(id => id >= 0 && id < 1 << 24);
	const table = ids.length ? new Uint8Array(Math.max(...ids) + 1) : null;
	for (const id of ids)
		/** @type {Uint8Array} */ (table)[id] = 1;
	return table;
}

/** Changes whenever a filter does, apart from the one that is named. @param {?string} except */
export const filterKey = (except = null) =>
	[...["run", "threads", "cpus", "range"].filter(key => key !== except).map(chosen), frameFilterKey()].join("/");

/** Tests a row against every filter but the time range. @param {Rows} rows @param {?Context} except */
export function rowTest(rows, except) {
	const threads = except === "threads" ? null : picked("threads"), cpus = except === "cpus" ? null : picked("cpus");
	const run = chosenRun()?.id, {isDropped} = shownStacks();
	return (/** @type {number} */ i) => (!run || rows.runs[i] === run) && (!threads || threads[rows.threads[i]] > 0) &&
		(!cpus || cpus[rows.cpus[i]] > 0) && !isDropped[rows.nodes[i]];
}

/** Sums what passes the filters by one column of ids.
 * @param {Rows} rows @param {boolean} areSpans of which only the part inside the range counts
 * @param {Context | "nodes"} column if it is a context, its own filter does not apply @param {number} idCount */
function sumRows(rows, areSpans, column, idCount) {
	const passes = rowTest(rows, column === "nodes" ? null : column), range = chosenRange("range");
	const byId = new Float64Array(idCount), from = range?.[0] ?? 0, until = range?.[1] ?? 0;
	const {weights, times, samples: counts, [column]: ids} = rows, sums = new Float64Array(2);
	for (let i = range ? rows.untimed : 0; i < weights.length; i++) {
		if (!passes(i))
			continue;
		let part = weights[i];
		if (range) {
			const time = times[i];
			if (areSpans)
				part = Math.min(time + part, until) - Math.max(time, from);
			if (areSpans ? part <= 0 : time < from || time >= until)
				continue;
		}
		byId[ids[i]] += part;
		sums[0] += part;
		sums[1] += counts[i];
	}
	return {byId, weight: sums[0], samples: sums[1]};
}

/** @param {Rows} rows @param {boolean} areSpans */
export function filterRows(rows, areSpans) {
	const {byId, weight, samples} = sumRows(rows, areSpans, "nodes", nodes.count);
	return {byNode: byId, weight, samples};
}

const filteredCost = cachedLast(/** @type {(event: Measure, key: string) => ReturnType<typeof filterRows>} */
	(event => filterRows(rowsOf(event.rows), isSpans(event))));

export function currentCost() {
	const event = currentEvent();
	return {...filteredCost(event, filterKey()), event, unit: event.unit};
}

/** @param {Context} context */
const contextWeigher = context => cachedLast(/** @type {(event: Measure, key: string) => Map<number, number>} */ (event => {
	const rows = rowsOf(event.rows), ids = rows[context];
	let most = 0;
	for (let i = 0; i < ids.length; i++)
		most = Math.max(most, ids[i]);
	const {byId} = sumRows(rows, isSpans(event), context, most + 1);
	return new Map([...byId.entries()].filter(([, weight]) => weight).sort((a, b) => b[1] - a[1]));
}));

const CONTEXT_WEIGHERS = {threads: contextWeigher("threads"), cpus: contextWeigher("cpus")};

/** The weight that each thread or CPU would have if it were picked, the heaviest first.
 * @param {Measure} event @param {Context} context */
export const weightsOfContexts = (event, context) => CONTEXT_WEIGHERS[context](event, filterKey(context));
