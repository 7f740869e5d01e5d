// A flame graph with its search, switches and legend.
import {moduleColour, neutralColour} from "./colours.js";
import {cachedLast, data} from "./data.js";
import {el} from "./dom.js";
import {flameCanvas} from "./flame.js";
import {sumByKey, aggregate} from "./merged_tree.js";
import {chosen, go} from "./state.js";
import {bottomUp, topDown} from "./tree.js";
import {currentCost} from "./weights.js";
import {card, emptyNote, functionLink, moduleLabel, notice, searchBox, searchTest, toggle} from "./widgets.js";
import {amountText, shareText} from "./words.js";

const MODULES_IN_LEGEND = 10;

// A zoom keeps the tree, and with it the branches that are already worked out.
const grownTree = cachedLast(/** @param {typeof topDown} grow @param {Aggregated} aggregated @param {Aggregated | undefined} other */
	(grow, aggregated, other) => grow(aggregated, other));

function matchingFunctions() {
	const test = searchTest();
	return test && data.functions.map(({name}, fn) => fn > 0 && test(name));
}

/** @param {string} title @param {Float64Array} byNode @param {import("./flame.js").FlameStyle} style
 * @param {Child[]} legend @param {{other?: Float64Array, tools?: Child[], note?: Child}} extras */
export function flameCard(title, byNode, style, legend, {other, tools = [], note} = {}) {
	const mergedTree = chosen("folded") ? "folded" : "functions", aggregated = aggregate(mergedTree, byNode);
	const root = grownTree(chosen("inverted") ? bottomUp : topDown, aggregated, other && aggregate(mergedTree, other));
	if (!root.total)
		return card(title, tools, emptyNote("No cost passes the filters."));
	const flame = flameCanvas(root, style, matchingFunctions), matched = el("output", {id: "matched"});
	function showMatched() {
		const matches = matchingFunctions();
		const sums = matches && sumByKey(aggregated, entry => matches[aggregated.mergedTree.keys[entry]] ? 0 : -1);
		matched.textContent = sums && `${shareText(sums[0]?.total ?? 0, root.total)} matched`;
	}
	showMatched();
	const search = searchBox(() => {
		showMatched();
		flame.paint();
	});
	const isZoomed = flame.focus !== root;
	return card(title, [
		isZoomed && functionLink(flame.focus.fn),
		isZoomed && el("button", {onclick: () => go({zoom: null})}, "Reset zoom"),
		matched, search, ...tools, toggle("inverted", "Inverted"), toggle("folded", "Fold recursion"),
	], note, el("div", "legend", legend), flame.element);
}

/** Coloured by module. @param {string} title @param {Float64Array} byNode @param {Unit} unit @param {Child} [note] */
export function moduleFlame(title, byNode, unit, note) {
	const aggregated = aggregate("modules", byNode), whole = aggregated.total[0];
	const paths = sumByKey(aggregated).filter(({key}) => key).sort((a, b) => b.total - a.total)
		.map(({key}) => data.modules[key - 1].path);
	const amount = (/** @type {number} */ part) => `${amountText(part, unit)} (${shareText(part, whole)})`;
	return flameCard(title, byNode, {
		colour: ({fn}, dark) => !fn || data.functions[fn].isCutMark
			? neutralColour(dark) : moduleColour(data.functions[fn].module, dark, fn * 7 % 5 - 2),
		describe: ({self, total}) => [`Total ${amount(total)}`, `Self ${amount(self)}`],
		label: ({total}) => shareText(total, whole),
	}, [...[...new Set(paths)].slice(0, MODULES_IN_LEGEND).map(moduleLabel), el("span", "module", "◤ inlined")], {note});
}

/** Says so if the event has no call stacks. @param {Measure} event */
export function flatNotice(event) {
	return !event.hasStacks && notice(`This profile is flat: it holds no call stacks. ${event.arcs.nodes[1]
		? "It does hold pairs of caller and callee, which Callers & callees shows." : "Record a call graph to see callers."}`);
}

export function flameView() {
	const {byNode, unit, event} = currentCost();
	return [moduleFlame("Flame graph", byNode, unit, flatNotice(event))];
}
