// The search box, and what its text matches.
import {data, nameOf} from "./data.js";
import {el} from "./dom.js";
import {chosen, remember} from "./state.js";
import {baseName} from "./words.js";

const searchNote = el("span", {id: "search-note", class: "faint", role: "status"});

/** @param {() => void} update */
export function searchBox(update) {
	const input = el("input", {
		id: "search", type: "search", placeholder: "Search  /", "aria-label": "Search", value: chosen("search"),
		oninput() {
			remember({search: input.value});
			update();
		},
	});
	return el("span", "search", searchNote, input);
}

/** Null if the text is no regular expression, as many a C++ name is not, or is a name in brackets such as [vdso].
 * @param {string} typed */
function patternOf(typed) {
	try {
		return /^\[[^\]]*\]$/.test(typed) ? null : new RegExp(typed, "i");
	} catch {
		return null;
	}
}

/**
 * Says of each item whether it matches, or gives null without a search. The search is taken literally, in any case.
 * Only if that finds nothing is it tried as a regular expression.
 * @template T @param {T[]} items @param {(item: T) => string[]} textsOf
 */
export function searchAmong(items, textsOf) {
	const typed = chosen("search").trim(), lowered = typed.toLowerCase();
	searchNote.textContent = "";
	if (!typed)
		return null;
	const texts = items.map(textsOf), literal = texts.map(own => own.some(text => text.toLowerCase().includes(lowered)));
	const pattern = literal.includes(true) ? null : patternOf(typed);
	const matches = pattern ? texts.map(own => own.some(text => pattern.test(text))) : literal;
	searchNote.textContent = !matches.includes(true) ? "No match" : pattern ? "As a regular expression" : "";
	return matches;
}

/** The items that match. @template T @param {T[]} items @param {(item: T) => string[]} textsOf */
export function found(items, textsOf) {
	const matches = searchAmong(items, textsOf);
	return matches ? items.filter((_item, i) => matches[i]) : items;
}

/** A function is found by its name, as shown or whole, and by the whole name of its module. @param {number} fn */
export function functionTexts(fn) {
	const {name, module} = data.functions[fn], moduleName = baseName(module);
	return fn ? [nameOf(fn), name, moduleName.toLowerCase() === chosen("search").trim().toLowerCase() ? moduleName : ""] : [];
}
