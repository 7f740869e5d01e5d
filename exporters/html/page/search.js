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
 * Says of each item whether it matches, or gives null without a search. The search is taken literally, in any case, first
 * among the texts as they are shown and then among the whole ones. Only if neither has it is it a regular expression.
 * @template T @param {T[]} items @param {(item: T, isWhole: boolean) => string[]} textsOf
 */
export function searchAmong(items, textsOf) {
	const typed = chosen("search").trim(), lowered = typed.toLowerCase(), pattern = patternOf(typed);
	searchNote.textContent = "";
	if (!typed)
		return null;
	const holdsTyped = (/** @type {string} */ text) => text.toLowerCase().includes(lowered);
	const fitsPattern = (/** @type {string} */ text) => Boolean(pattern?.test(text));
	/** @type {[test: (text: string) => boolean, isWhole: boolean, note: string][]} */
	const attempts = [[holdsTyped, false, ""], [holdsTyped, true, "In parts of names that are not shown"],
		[fitsPattern, false, "As a regular expression"], [fitsPattern, true, "As a regular expression, in whole names"]];
	for (const [test, isWhole, note] of attempts) {
		const matches = items.map(item => textsOf(item, isWhole).some(test));
		searchNote.textContent = note;
		if (matches.includes(true))
			return matches;
	}
	searchNote.textContent = "No match";
	return items.map(() => false);
}

/** The items that match. @template T @param {T[]} items @param {(item: T, isWhole: boolean) => string[]} textsOf */
export function found(items, textsOf) {
	const matches = searchAmong(items, textsOf);
	return matches ? items.filter((_item, i) => matches[i]) : items;
}

/** A function is found by its name, and by the whole name of its module. @param {number} fn @param {boolean} isWhole */
export function functionTexts(fn, isWhole) {
	const {name, module} = data.functions[fn], moduleName = baseName(module);
	const isModuleSought = moduleName.toLowerCase() === chosen("search").trim().toLowerCase();
	return fn ? [isWhole ? name : nameOf(fn), isModuleSought ? moduleName : ""] : [];
}
