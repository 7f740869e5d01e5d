// The first screen: what is wrong, and can I believe it?
import {data, isSampled, nameOf} from "./data.js";
import {el} from "./dom.js";
import {samplesText} from "./filter_bar.js";
import {heapChart, peakOf, sitesOfSnapshot} from "./heap_chart.js";
import {functionSums} from "./merged_tree.js";
import {fixNote, trustCard} from "./trust.js";
import {currentCost} from "./weights.js";
import {card, moduleLabel, moreLink, table, tile} from "./widgets.js";
import {findingTable, findingTiles} from "./view_findings.js";
import {flameView} from "./view_flame.js";
import {functionTable} from "./view_functions.js";
import {currentHeap} from "./view_heap.js";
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
	if (data.runs.length === 1 && !runFacts(data.runs[0]).childElementCount)
		return null;
	return data.runs.length === 1 ? card("Recording", [], runFacts(data.runs[0])) : card(counted(data.runs.length, "run"), [],
		table([["Run", "number", ({id}) => String(id)], ["", "prose", run => el("details", "",
			el("summary", "", [run.tool, run.facts.board, run.release, run.facts.note].filter(Boolean).join(" · ")),
			runFacts(run))],
		], data.runs, 10));
}

function verdictsCard() {
	const rows = moduleRows().slice(0, ROWS_IN_BRIEF);
	return rows.length > 0 && card("Build IDs", [moreLink("symbols", "All modules")], rows.map(module =>
		el("div", "verdict", moduleLabel(module.path), verdictBadges(module), fixNote(module.fix))));
}

function costSummary() {
	const {byNode, weight, samples, unit, event} = currentCost(), sums = functionSums(byNode);
	const {namedShare, cutShare} = event.trust, title = unit === "bytes" ? "Largest allocators" : "Hottest functions";
	return {
		tiles: [
			tile(event.name, amountText(weight, unit), samplesText(event, samples)),
			sums[0] && tile(title.slice(0, -1), nameOf(sums[0].key),
				`${shareText(sums[0].self, weight)} in its own code`, "accent"),
			tile("Has names", shareText(namedShare), "of the recorded cost", namedShare < 0.9 ? "warning" : "good"),
			event.hasStacks && tile("Truncated stacks", shareText(cutShare), "of the recorded cost",
				cutShare > 0.05 ? "warning" : "good"),
		],
		card: card(title, [moreLink("functions", "All functions")], functionTable(sums.slice(0, ROWS_IN_BRIEF), weight, unit)),
		event,
	};
}

/** @param {Heap} heap */
function peakTile(heap) {
	const peak = peakOf(heap), [largest] = sitesOfSnapshot(peak);
	return tile("Heap peak", bytesText(peak.heap), largest ? `${shareText(largest[1], peak.heap)} from ${nameOf(largest[0])}` : "");
}

export function overviewView() {
	const cost = data.events.length ? costSummary() : null, {findings} = data, heap = currentHeap();
	const leads = cost && isSampled(cost.event);
	const command = data.runs.length === 1 && data.runs[0].facts.command;
	return [
		command && el("code", {class: "command", title: command}, `$ ${command}`),
		el("div", "tiles", leads ? cost.tiles : [], findings ? findingTiles(findings) : [], heap && peakTile(heap),
			!leads && cost?.tiles[2]),
		el("div", "columns",
			el("div", "", leads && cost.card,
				findings && card("Worst findings", [moreLink("findings", "All findings")],
					findingTable(findings.all, findings.all.slice(0, ROWS_IN_BRIEF))),
				heap && card("Heap over time", [moreLink("heap", "Snapshots")], heapChart(heap, peakOf(heap), 200)),
				leads ? cost.event.hasStacks && flameView() : cost?.card, runsCard()),
			el("div", "", trustCard(cost?.event.trust ?? data.trust), verdictsCard())),
	];
}
