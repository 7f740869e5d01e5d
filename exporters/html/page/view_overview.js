// The first screen below the summary: the figures of the chosen run, and can I believe them?
import {data, isSampled, nameOf} from "./data.js";
import {el} from "./dom.js";
import {samplesText} from "./filter_bar.js";
import {passingFindings} from "./finding_filter.js";
import {heapChart} from "./heap_chart.js";
import {peakOf, sitesOfSnapshot} from "./heap_sites.js";
import {functionCosts} from "./inclusive.js";
import {chosenRun, runsOf, runsTitle, runTitle} from "./runs.js";
import {fixNote, trustCard} from "./trust.js";
import {currentCost, currentEvent, shownEvents} from "./weights.js";
import {card, moduleLabel, moreLink, stateLink, table, tile} from "./widgets.js";
import {findingTable, findingTiles, shownFindings} from "./view_findings.js";
import {flameView} from "./view_flame.js";
import {functionTable} from "./view_functions.js";
import {currentHeap, heapScope} from "./view_heap.js";
import {moduleRows, verdictBadges} from "./view_symbols.js";
import {amountText, bytesText, counted, shareText} from "./words.js";

const ROWS_IN_BRIEF = 6;
const FACT_TITLES = {
	board: "Board", arch: "Architecture", cpu: "CPU", kernel: "Kernel", os: "System", time: "Recorded",
	command: "Command", exit_status: "Exit status", tool_version: "Tool", note: "Note",
};

/** @param {Run} run */
function runFacts({facts, duration}) {
	const tags = Object.entries(facts).filter(([key]) => key.startsWith("tag.")).map(([key, value]) => `${key.slice(4)}=${value}`);
	return el("dl", "facts", [
		...Object.entries(FACT_TITLES).map(([key, title]) => [title, facts[key]]),
		["Tags", tags.join(" ")], ["Duration", duration ? amountText(duration, "nanoseconds") : ""],
	].flatMap(([title, value]) => value ? [el("dt", "", title), el("dd", "", value)] : []));
}

function runsCard() {
	const run = data.runs.length === 1 ? data.runs[0] : chosenRun();
	if (run)
		return runFacts(run).childElementCount > 0 && card("Recording", [], runFacts(run));
	return card(counted(data.runs.length, "run"), [], table([
		["Run", "prose", each => stateLink({run: each.id}, {id: `run-${each.id}`}, runTitle(each))],
		["Note", "faint", ({facts}) => facts.note],
	], data.runs, 10));
}

/** The caveats of the runs whose cost is shown, and which runs those are. */
function currentTrust() {
	const run = chosenRun(), event = shownEvents().length ? currentEvent() : null;
	const own = run && (event ?? data).trustByRun[run.id];
	if (run && own)
		return {trust: own, runs: [run]};
	return event ? {trust: event.trust, runs: runsOf(event.runs)} : {trust: data.trust, runs: data.runs};
}

/** The summary is of all runs, so what could change its answer is shown too. @param {Trust} shown @param {Run[]} runs */
function caveatsOfOtherRuns(shown, runs) {
	if (chosenRun() || runs.length === data.runs.length)
		return [];
	const others = data.events.filter(event => !runs.some(({id}) => event.runs.includes(id))).map(({trust}) => trust);
	const byWords = new Map([data.trust, ...others].flatMap(({caveats}) => caveats).map(caveat => [caveat.what, caveat]));
	return [...byWords.values()].filter(({what, matters}) => matters && !shown.caveats.some(caveat => caveat.what === what));
}

function verdictsCard() {
	const rows = moduleRows().slice(0, ROWS_IN_BRIEF);
	return rows.length > 0 && card("Build IDs", [moreLink("symbols", "All modules")], rows.map(module =>
		el("div", "verdict", moduleLabel(module.path), verdictBadges(module), fixNote(module.fix))));
}

function costSummary() {
	const {weight, samples, unit, event} = currentCost(), sums = functionCosts(currentCost());
	const {namedShare, cutShare} = currentTrust().trust, title = unit === "bytes" ? "Largest allocators" : "Hottest functions";
	const isCostMeasured = weight > 0, callersText = event.arcs.nodes[1] ? "only direct callers" : "so callers are not known";
	return {
		tiles: [
			tile(event.name, amountText(weight, unit), samplesText(event, samples)),
			isCostMeasured && tile("Has names", shareText(namedShare), "of all that was recorded",
				namedShare < 0.9 ? "warning" : event.hasStacks ? "good" : ""),
			!event.hasStacks ? tile("Call stacks", "none", callersText, "warning") : isCostMeasured &&
				tile("Truncated stacks", shareText(cutShare), "of all that was recorded", cutShare > 0.05 ? "warning" : "good"),
		],
		card: card(title, [moreLink("functions", "All functions")], functionTable(sums.slice(0, ROWS_IN_BRIEF), weight, event)),
		event,
	};
}

/** @param {Heap} heap */
function peakTile(heap) {
	const peak = peakOf(heap), [largest] = sitesOfSnapshot(peak);
	return tile("Heap peak", bytesText(peak.heap), largest ? `${shareText(largest[1], peak.heap)} from ${nameOf(largest[0])}` : "");
}

export function overviewView() {
	const cost = shownEvents().length ? costSummary() : null, findings = shownFindings(), heap = currentHeap();
	const leads = cost && isSampled(cost.event), {trust, runs} = currentTrust();
	return [
		el("div", "tiles", leads ? cost.tiles : [], findings ? findingTiles(findings) : [], heap && peakTile(heap),
			!leads && cost?.tiles[1]),
		el("div", "columns",
			el("div", "", leads && cost.card,
				findings && card("Worst findings", [moreLink("findings", "All findings")],
					findingTable(passingFindings(findings.all).slice(0, ROWS_IN_BRIEF))),
				heap && card("Heap over time", [moreLink("heap", "Snapshots")], heapScope(heap),
					heapChart(heap, peakOf(heap), 200)),
				leads ? cost.event.hasStacks && flameView() : cost?.card, runsCard()),
			el("div", "", trustCard(trust, data.runs.length > 1 && runsTitle(runs), caveatsOfOtherRuns(trust, runs)),
				verdictsCard())),
	];
}

/** A conclusion about one board leads to that run's overview. @param {Conclusion} conclusion */
export const overviewEvidence = ({kind, run}) => kind === "board" && run > 0 && {};
