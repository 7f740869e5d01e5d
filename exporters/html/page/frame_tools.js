// The controls of the frame filters.
import {data, nameOf} from "./data.js";
import {el} from "./dom.js";
import {chosenFunctions, FRAME_LISTS} from "./shown_stacks.js";
import {toggleNumber} from "./state.js";
import {chip, toggle} from "./widgets.js";

/** @type {Record<string, [label: string, meaning: string]>} */
const FRAME_ACTIONS = {
	focus: ["Focus", "Keep only the stacks that pass through it"],
	ignore: ["Ignore", "Drop the stacks that pass through it"],
	hide: ["Hide", "Charge its cost to its callers"],
};

export const foldToggle = () => toggle("folded", "Fold recursion");

/** The switches, and a chip for each function that is focused, ignored or hidden. */
export function frameFilterTools() {
	return [toggle("own", "Own code"), foldToggle(), ...FRAME_LISTS.flatMap(list => chosenFunctions(list).map(fn =>
		chip(`${list}-${fn}`, `${FRAME_ACTIONS[list][0]} ${nameOf(fn)}`, () => toggleNumber(list, fn))))];
}

/** For a view that has no filter bar. */
export const frameFilterBar = () =>
	el("section", {class: "card filters", "aria-label": "Frame filters"}, el("div", "tools", frameFilterTools()));

/** @param {number} fn */
export const canFilterBy = fn => fn > 0 && !data.comparison && !data.functions[fn].isCutMark;

/** @param {number} fn */
export function frameActions(fn) {
	return (canFilterBy(fn) ? FRAME_LISTS : []).map(list => el("button", {
		id: list, title: FRAME_ACTIONS[list][1], "aria-pressed": chosenFunctions(list).includes(fn),
		onclick: () => toggleNumber(list, fn),
	}, FRAME_ACTIONS[list][0]));
}
