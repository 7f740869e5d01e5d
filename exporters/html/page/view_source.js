// Cost by line, with the source beside it.
import {data, nameOf, sites} from "./data.js";
import {el, styled} from "./dom.js";
import {codeLine, sourceNotice} from "./listing.js";
import {sourceLines, sumByKey, aggregate} from "./merged_tree.js";
import {chosen} from "./state.js";
import {fixNote} from "./trust.js";
import {currentCost} from "./weights.js";
import {card, emptyNote, functionLink, shareBar, stateLink, table} from "./widgets.js";
import {baseName, shareText} from "./words.js";

const LINES_IN_BLOCK = 20, LINE_HEIGHT = 20;

/** The costliest site that has a line, among those that pass the test.
 * @param {Float64Array} byNode @param {(site: Site) => boolean} test @param {"self" | "total"} cost */
function hottestSite(byNode, test, cost) {
	const sums = sumByKey(aggregate("sites", byNode)).filter(({key}) => sites[key].file && sites[key].line && test(sites[key]));
	return sums.length ? sites[sums.reduce((best, sum) => sum[cost] > best[cost] ? sum : best).key] : undefined;
}

/** @param {number} fn */
function noSourceCard(fn) {
	const own = sites.filter(site => site.fn === fn), module = data.modules[(own[0]?.module ?? 0) - 1];
	const why = own.some(site => site.file && site.line) ? "It has no cost under these filters."
		: `Nothing gives its source lines${module?.lacks ? `; ${baseName(module.path)}: ${module.lacks}` : ""}.`;
	return card(`No source for ${nameOf(fn)}`, [], el("p", "message", why,
		!own.some(site => site.file) && fixNote(module?.fix ?? "give a debug file that has its lines, with --symbols PATH")));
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

/** @param {Site} site the one to mark @param {Float64Array} byNode @param {number} whole */
function annotatedFile({fn, file, line}, byNode, whole) {
	const sums = sumByKey(aggregate("lines", byNode)).filter(({key}) => sourceLines[key].file === file);
	const costs = new Map(sums.map(sum => [sourceLines[sum.key].line, sum])), texts = data.files[file].lines ?? {};
	const numbers = [...new Set([...costs.keys(), ...Object.keys(texts).map(Number)])].sort((a, b) => a - b);
	const rows = numbers.map((number, i) => {
		const {self = 0, total = 0} = costs.get(number) ?? {};
		const kinds = [i && numbers[i - 1] < number - 1 && "after-gap", number === line && "hottest"];
		return styled(el("tr", kinds.filter(Boolean).join(" "),
			el("td", "number", self > 0 && shareText(self, whole)), el("td", "number faint", total > 0 && shareText(total, whole)),
			el("td", "line", String(number)), el("td", "wide", codeLine(texts[number] ?? ""))),
		{"--heat": String(self && 0.08 + 0.34 * self / sums[0].self)});
	});
	const longest = Object.values(texts).reduce((most, text) => Math.max(most, text.replaceAll("\t", "    ").length), 0);
	return card(`${nameOf(fn)}, ${baseName(data.files[file].path)}:${line}`, [functionLink(fn)],
		el("p", "message faint", data.files[file].path + inModule(file)), sourceNotice(data.files[file]),
		listingPane(rows, longest, numbers.indexOf(line)));
}

export function sourceView() {
	const {byNode, weight} = currentCost(), files = sumByKey(aggregate("files", byNode)).filter(({key}) => key);
	const fn = data.functions[Number(chosen("fn"))] ? Number(chosen("fn")) : 0;
	const file = Number(chosen("file")), line = Number(chosen("line"));
	const isChosen = (/** @type {Site} */ site) =>
		(!fn || site.fn === fn) && (!file || site.file === file) && (!line || site.line === line);
	const site = hottestSite(byNode, isChosen, fn ? "total" : "self") ??
		hottestSite(byNode, other => !fn || other.fn === fn, fn ? "total" : "self");
	const listing = site ? annotatedFile(site, byNode, weight) : fn ? noSourceCard(fn)
		: card("Source", [], emptyNote("None of this cost has source lines. Symbols says what each module lacks."));
	const list = table([
		["File", "wide", ({key}) => [stateLink({fn: null, file: key},
			{id: `file-${key}`, title: data.files[key].path, "aria-current": key === site?.file}, baseName(data.files[key].path)),
		el("div", "faint", inModule(key))]],
		["Self", "", ({self}) => shareBar(self, weight)],
	], files, 25);
	return [files.length ? el("div", "columns aside", listing, card("Files", [], list)) : listing];
}

/** @param {Conclusion} conclusion */
export function sourceEvidence({event, site}) {
	const {fn, file, line} = sites[site];
	return Boolean(event && data.files[file].lines?.[line] !== undefined) && {event, fn, file, line};
}
