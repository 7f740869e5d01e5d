// Cost by line, with the source beside it.
import {data, nodes, sites} from "./data.js";
import {el, styled} from "./dom.js";
import {codeLine, sourceNotice} from "./listing.js";
import {sourceLines, sumByKey, aggregate} from "./merged_tree.js";
import {chosen} from "./state.js";
import {currentCost} from "./weights.js";
import {card, emptyNote, shareBar, stateLink, table} from "./widgets.js";
import {baseName, shareText} from "./words.js";

const LINES_IN_BLOCK = 20, LINE_HEIGHT = 20;

/** Where the function has the most self cost, or else any site of it. @param {number} fn @param {Float64Array} byNode */
function hottestSite(fn, byNode) {
	if (!fn)
		return sites[0];
	const weights = new Float64Array(sites.length);
	for (let node = 1; node < nodes.count; node++)
		weights[nodes.sites[node]] += byNode[node];
	let best = 0;
	sites.forEach((site, id) => {
		if (site.fn === fn && site.file && (!best || weights[id] > weights[best]))
			best = id;
	});
	return sites[best];
}

/** Each module that a file is compiled into has its own entry for it. @param {number} file */
function inModule(file) {
	const module = data.modules[(sites.find(site => site.file === file)?.module ?? 0) - 1];
	return module ? ` in ${baseName(module.path)}` : "";
}

/** In blocks, of which the browser lays out only those in sight.
 * @param {HTMLElement[]} rows @param {number} longest line, in characters @param {number} middle the row to scroll to */
function listingPane(rows, longest, middle) {
	const head = el("tr", "", el("th", "number", "Self"), el("th", "number", "Total"), el("th"), el("th"));
	const blocks = [el("div", "listing-head", el("table", "listing heat", el("thead", "", head)))];
	for (let first = 0; first < rows.length; first += LINES_IN_BLOCK) {
		const part = rows.slice(first, first + LINES_IN_BLOCK);
		blocks.push(styled(el("div", "block", el("table", "listing heat", el("tbody", "", part))),
			{height: `${part.length * LINE_HEIGHT}px`}));
	}
	const pane = el("div", {class: "pane", tabindex: 0}, styled(el("div", "blocks", blocks), {"--longest": `${longest}ch`}));
	queueMicrotask(() => pane.scrollTo(0, middle * LINE_HEIGHT - pane.clientHeight / 2));
	return pane;
}

/** @param {number} file @param {number} wanted the line to scroll to; 0 for the hottest
 * @param {Float64Array} byNode @param {number} whole */
function annotatedFile(file, wanted, byNode, whole) {
	const sums = sumByKey(aggregate("lines", byNode)).filter(({key}) => sourceLines[key].file === file);
	const costs = new Map(sums.map(sum => [sourceLines[sum.key].line, sum])), texts = data.files[file].lines ?? {};
	const numbers = [...new Set([...costs.keys(), ...Object.keys(texts).map(Number)])].sort((a, b) => a - b);
	const target = wanted || costs.keys().next().value;
	const rows = numbers.map((number, i) => {
		const {self = 0, total = 0} = costs.get(number) ?? {};
		return styled(el("tr", {class: i && numbers[i - 1] < number - 1 ? "after-gap" : undefined},
			el("td", "number", self > 0 && shareText(self, whole)), el("td", "number faint", total > 0 && shareText(total, whole)),
			el("td", "line", String(number)), el("td", "wide", codeLine(texts[number] ?? ""))),
		{"--heat": String(self && 0.08 + 0.34 * self / sums[0].self)});
	});
	const longest = Object.values(texts).reduce((most, text) => Math.max(most, text.replaceAll("\t", "    ").length), 0);
	const pane = listingPane(rows, longest, numbers.indexOf(target ?? 0));
	return card(data.files[file].path + inModule(file), [], sourceNotice(data.files[file]), pane);
}

export function sourceView() {
	const {byNode, weight} = currentCost(), files = sumByKey(aggregate("files", byNode)).filter(({key}) => key);
	if (!files.length)
		return [card("Source", [], emptyNote("None of this cost has source lines. Symbols says what each module lacks."))];
	const site = hottestSite(Number(chosen("fn")), byNode), wish = Number(chosen("file")) || site.file;
	const file = files.some(({key}) => key === wish) ? wish : files[0].key;
	const list = table([
		["File", "wide", ({key}) => [stateLink({file: key},
			{id: `file-${key}`, title: data.files[key].path, "aria-current": key === file}, baseName(data.files[key].path)),
		el("div", "faint", inModule(key))]],
		["Self", "", ({self}) => shareBar(self, weight)],
	], files, 25);
	return [el("div", "columns aside", card("Files", [], list),
		annotatedFile(file, site.file === file ? site.line : 0, byNode, weight))];
}
