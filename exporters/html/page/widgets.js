// The small pieces that views are made of.
import {isDark, moduleColour} from "./colours.js";
import {data, nameOf} from "./data.js";
import {el, fill, styled} from "./dom.js";
import {chosen, go, isPrinting, linkTo} from "./state.js";
import {baseName, countText, shareText} from "./words.js";

/** @param {string} title @param {Child[]} tools @param {(Child | Child[])[]} content */
export function card(title, tools, ...content) {
	return el("section", "card", el("header", "", el("h2", {tabindex: -1}, title), el("div", "tools", tools)), ...content);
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
	/** @param {MouseEvent} event */
	function onclick(event) {
		refresh();
		if (event.ctrlKey || event.metaKey || event.shiftKey)
			return;
		event.preventDefault();
		go(changes);
	}
	const link = el("a", {...attributes, href: linkTo(changes), onclick, onpointerenter: refresh}, children);
	return link;
}

/** For a view that only other runs fill. @param {string} text */
export const notInThisRun = text =>
	el("p", "empty", `${text} `, stateLink({run: null}, {id: "all-runs", class: "more"}, "Show all runs →"));

/** @param {string} view @param {string} text */
export const moreLink = (view, text) => stateLink({view}, {class: "more"}, `${text} →`);

/** @param {number} part @param {number} whole */
export function shareBar(part, whole, tone = "") {
	const bar = styled(el("i"), {width: `${whole ? Math.min(100 * part / whole, 100) : 0}%`});
	return el("span", `share ${tone}`, el("b", "", shareText(part, whole)), el("span", "", bar));
}

/** The short name, with the whole one on hover. It leads to the callers and callees.
 * @param {number} fn @param {?import("./state.js").Changes} where the run and event that the link stands in, unless
 *     they are the chosen ones; null if there is no such event */
export function functionLink(fn, where = {}) {
	const attributes = {class: "function", title: data.functions[fn].name};
	return data.events.length && where ? stateLink({...where, view: "calls", fn}, attributes, nameOf(fn))
		: el("span", attributes, nameOf(fn));
}

/** @param {string} path */
export function moduleLabel(path) {
	return el("span", {class: "module", title: path}, path && swatch(moduleColour(path, isDark())), baseName(path));
}

/** @param {string} key @param {string} label */
export function toggle(key, label) {
	const isOn = Boolean(chosen(key));
	return el("button", {id: key, "aria-pressed": isOn, onclick: () => go({[key]: !isOn})}, label);
}

/** @param {string} id @param {string} text @param {() => void} remove */
export const chip = (id, text, remove) =>
	el("button", {id, class: "chip", title: `Remove: ${text}`, onclick: remove}, el("span", "", text), " ×");

/** @param {string} key @param {string} label @param {[value: string, text: string][]} options @param {string} value
 * @param {import("./state.js").Changes} resets */
export function dropDown(key, label, options, value, resets = {}) {
	const select = el("select", {id: key, "aria-label": label, onchange: () => go({...resets, [key]: select.value})},
		options.map(([own, text]) => el("option", {value: own, selected: own === value}, text)));
	return select;
}

/**
 * Long tables are shown a page at a time, except on paper.
 * @template T
 * @param {[heading: Child, kind: string, cell: (item: T) => Child | Child[]][]} columns @param {T[]} items
 */
export function table(columns, items, page = 100, current = /** @type {T | undefined} */ (undefined)) {
	const body = el("tbody"), foot = el("div", "foot");
	const more = el("button", {onclick: () => showUpTo(body.rows.length + page)});
	/** @param {number} count */
	function showUpTo(count) {
		const first = body.rows.length;
		for (const item of items.slice(first, count))
			body.append(el("tr", "", columns.map(([, kind, cell]) => el("td", kind, cell(item)))));
		const left = items.length - body.rows.length;
		more.textContent = `Show more (${countText(left)} left)`;
		if (!left && more === document.activeElement)
			body.rows[first].querySelector("a")?.focus();
		fill(foot, [left > 0 && more]);
	}
	showUpTo(isPrinting() ? items.length : Math.max(page, current === undefined ? 0 : items.indexOf(current) + 1));
	const head = el("thead", "", el("tr", "", columns.map(([heading, kind]) => el("th", kind, heading))));
	return items.length ? el("div", "scrolls", el("table", "", head, body), foot) : emptyNote("Nothing to show.");
}

/** A list that scrolls by itself, with its current item in sight. @param {string} id @param {Child[]} content */
export function listPane(id, ...content) {
	const pane = el("div", {class: "pane list", id}, content);
	// A redraw restores the pane's position in a task of its own first.
	queueMicrotask(() => queueMicrotask(() => {
		const item = pane.querySelector("[aria-current=true]")?.getBoundingClientRect(), box = pane.getBoundingClientRect();
		if (item && (item.top < box.top || item.bottom > box.bottom))
			pane.scrollBy(0, item.top - box.top - box.height / 2);
	}));
	return pane;
}
