// The small pieces that views are made of.
import {isDark, moduleColour} from "./colours.js";
import {data, nameOf} from "./data.js";
import {el, fill, styled} from "./dom.js";
import {chosen, go, linkTo, remember} from "./state.js";
import {baseName, countText, shareText} from "./words.js";

/** @param {string} title @param {Child[]} tools @param {(Child | Child[])[]} content */
export function card(title, tools, ...content) {
	return el("section", "card", el("header", "", el("h2", "", title), el("div", "tools", tools)), ...content);
}

/** @param {string} label @param {string} value @param {string} detail */
export function tile(label, value, detail, tone = "") {
	return el("div", {class: `tile ${tone}`, title: `${value}: ${detail}`},
		el("span", "", label), el("strong", "", value), el("small", "", detail));
}

/** @param {string} text */
export const badge = (text, tone = "") => el("span", `badge ${tone}`, text);

/** @param {string} text */
export const emptyNote = text => el("p", "empty", text);

/** @param {string} text */
export const notice = text => el("p", "notice", text);

/** @param {string} colour */
export const swatch = colour => styled(el("i", "swatch"), {background: colour});

/** A link that reads the state when it is followed, since views note choices without being drawn anew.
 * @param {import("./state.js").Changes} changes @param {import("./dom.js").Attributes} attributes
 * @param {Child[]} children */
export function stateLink(changes, attributes, ...children) {
	const refresh = () => link.setAttribute("href", linkTo(changes));
	const link = el("a", {...attributes, href: linkTo(changes), onclick: refresh, onpointerenter: refresh}, children);
	return link;
}

/** @param {string} view @param {string} text */
export const moreLink = (view, text) => stateLink({view}, {class: "more"}, `${text} →`);

/** @param {number} part @param {number} whole */
export function shareBar(part, whole, tone = "") {
	const bar = styled(el("i"), {width: `${whole ? Math.min(100 * part / whole, 100) : 0}%`});
	return el("span", `share ${tone}`, el("b", "", shareText(part, whole)), el("span", "", bar));
}

/** The short name, with the whole one on hover. It leads to the callers and callees. @param {number} fn */
export function functionLink(fn) {
	const attributes = {class: "function", title: data.functions[fn].name};
	return data.events.length ? stateLink({view: "calls", fn}, attributes, nameOf(fn)) : el("span", attributes, nameOf(fn));
}

/** @param {string} path */
export function moduleLabel(path) {
	return el("span", {class: "module", title: path}, path && swatch(moduleColour(path, isDark())), baseName(path));
}

/** @param {string} key @param {string} label */
export function toggle(key, label) {
	const isOn = Boolean(chosen(key));
	return el("button", {id: key, "aria-pressed": isOn, onclick: () => go({[key]: !isOn, zoom: null})}, label);
}

/** @param {string} key @param {string} label @param {[value: string, text: string][]} options @param {string} value
 * @param {import("./state.js").Changes} resets */
export function dropDown(key, label, options, value, resets = {}) {
	const select = el("select", {id: key, "aria-label": label, onchange: () => go({...resets, [key]: select.value})},
		options.map(([own, text]) => el("option", {value: own, selected: own === value}, text)));
	return select;
}

/** @param {() => void} update */
export function searchBox(update) {
	const note = el("span", {id: "search-note", class: "faint", role: "status"});
	const explain = () => fill(note, [!searchPattern() && "Not a regular expression: taken as text"]);
	const input = el("input", {
		id: "search", type: "search", placeholder: "Search  /", "aria-label": "Search", value: chosen("search"),
		oninput() {
			remember({search: input.value});
			explain();
			update();
		},
	});
	explain();
	return el("span", "", note, input);
}

/** Null if the search is no regular expression, as many a C++ name is not. */
function searchPattern() {
	try {
		return new RegExp(chosen("search"), "i");
	} catch {
		return null;
	}
}

/** Tests a text against the search: as it was typed or as a regular expression, in any case. Null without a search. */
export function searchTest() {
	const typed = chosen("search").toLowerCase(), pattern = searchPattern();
	return typed ? (/** @type {string} */ text) => text.toLowerCase().includes(typed) || Boolean(pattern?.test(text)) : null;
}

/**
 * Long tables are shown a page at a time.
 * @template T
 * @param {[heading: Child, kind: string, cell: (item: T) => Child | Child[]][]} columns @param {T[]} items
 */
export function table(columns, items, page = 100) {
	const body = el("tbody"), foot = el("div", "foot");
	function showMore() {
		for (const item of items.slice(body.rows.length, body.rows.length + page))
			body.append(el("tr", "", columns.map(([, kind, cell]) => el("td", kind, cell(item)))));
		const left = items.length - body.rows.length;
		fill(foot, [left > 0 && el("button", {onclick: showMore}, `Show more (${countText(left)} left)`)]);
	}
	showMore();
	const head = el("thead", "", el("tr", "", columns.map(([heading, kind]) => el("th", kind, heading))));
	return items.length ? el("div", "scrolls", el("table", "", head, body), foot) : emptyNote("Nothing to show.");
}
