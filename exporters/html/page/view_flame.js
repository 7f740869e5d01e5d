// A flame graph with its search, switches and legend.
import {moduleColour, neutralColour} from "./colours.js";
import {cachedLast, data} from "./data.js";
import {el, fill} from "./dom.js";
import {flameCanvas} from "./flame.js";
import {matchingPaths} from "./flame_matches.js";
import {frameActions} from "./frame_tools.js";
import {sumByKey, aggregate} from "./merged_tree.js";
import {functionTexts, searchAmong, searchBox} from "./search.js";
import {chosen, go} from "./state.js";
import {bottomUp, topDown} from "./tree.js";
import {currentCost} from "./weights.js";
import {card, emptyNote, functionLink, moduleLabel, notice, toggle} from "./widgets.js";
import {amountText, countText, shareText} from "./words.js";

/** @typedef {{other?: Float64Array, tools?: Child[], note?: Child, where?: ?import("./state.js").Changes}} FlameExtras */

const MODULES_IN_LEGEND = 10;

// A zoom keeps the tree, and with it the branches that are already worked out.
const grownTree = cachedLast(/** @type {(grow: typeof topDown, aggregated: Aggregated, other?: Aggregated) => Branch} */
	((grow, aggregated, other) => grow(aggregated, other)));

/** Says how much the search matches, with buttons that zoom to each match in turn, since one may be too thin to see.
 * @param {Aggregated} aggregated @param {boolean[]} matches by function */
function matchTools(aggregated, matches) {
	const {paths, weight} = matchingPaths(aggregated, matches, Boolean(chosen("inverted"))), at = paths.indexOf(chosen("zoom"));
	/** @param {string} id @param {string} label @param {number} index */
	const step = (id, label, index) => el("button", {id, onclick: () => go({zoom: paths[index % paths.length]})}, label);
	return [
		el("output", {id: "matched"}, `${shareText(weight, aggregated.total[0])} matched`),
		...paths.length ? [step("previous-match", "Previous", Math.max(at, 0) - 1 + paths.length),
			el("span", {id: "match-number", class: "faint"}, `${at < 0 ? "–" : at + 1} of ${countText(paths.length)}`),
			step("next-match", "Next", at + 1)] : [],
	];
}

/** @param {string} title @param {Float64Array} byNode @param {import("./flame.js").FlameStyle} style
 * @param {Child[]} legend @param {FlameExtras} extras */
export function flameCard(title, byNode, style, legend, {other, tools = [], note, where} = {}) {
	const aggregated = aggregate("functions", byNode), otherSide = other && aggregate("functions", other);
	const root = grownTree(chosen("inverted") ? bottomUp : topDown, aggregated, otherSide);
	if (!root.total)
		return card(title, tools, emptyNote("No cost passes the filters."));
	/** @type {?boolean[]} */
	let matches = null;
	const flame = flameCanvas(root, style, () => matches), matched = el("span", "tools");
	function findMatches() {
		matches = searchAmong([...data.functions.keys()], functionTexts);
		const isElsewhere = matches && otherSide && !matchingPaths(aggregated, matches, false).weight &&
			matchingPaths(otherSide, matches, false).weight > 0;
		fill(matched, isElsewhere ? [el("output", {id: "matched"}, `Only in the ${chosen("old") ? "new" : "old"} input`)]
			: matches ? matchTools(aggregated, matches) : []);
	}
	findMatches();
	const search = searchBox(() => {
		findMatches();
		flame.paint();
	});
	const hint = `Click a frame to zoom in on it${data.comparison ? "" : ", or to filter by it"}.`;
	const zoomed = flame.focus === root ? [el("span", "faint", hint)]
		: [functionLink(flame.focus.fn, where), ...frameActions(flame.focus.fn),
			el("button", {id: "unzoom", onclick: () => go({zoom: null})}, "Reset zoom")];
	return card(title, [search, matched, ...tools, toggle("inverted", "Inverted")], note, el("div", "legend", legend),
		el("div", "tools zoomed", zoomed), flame.element);
}

/** Coloured by module. @param {string} title @param {Float64Array} byNode @param {Unit} unit @param {FlameExtras} extras */
export function moduleFlame(title, byNode, unit, extras) {
	const aggregated = aggregate("modules", byNode), whole = aggregated.total[0];
	const paths = sumByKey(aggregated).filter(({key}) => key).sort((a, b) => b.total - a.total)
		.map(({key}) => data.modules[key - 1].path);
	const amount = (/** @type {number} */ part) => `${amountText(part, unit)} (${shareText(part, whole)})`;
	return flameCard(title, byNode, {
		colour: ({fn}, dark) => !fn || data.functions[fn].isCutMark
			? neutralColour(dark) : moduleColour(data.functions[fn].module, dark, fn * 7 % 5 - 2),
		describe: ({self, total}) => [`Total ${amount(total)}`, `Self ${amount(self)}`],
		label: ({total}) => shareText(total, whole),
	}, [...[...new Set(paths)].slice(0, MODULES_IN_LEGEND).map(moduleLabel), el("span", "module", "◤ inlined")], extras);
}

/** Says so if the event has no call stacks. @param {Measure} event */
export function flatNotice(event) {
	return !event.hasStacks && notice(`This profile is flat: it holds no call stacks. ${event.arcs.nodes[1]
		? "It does hold pairs of caller and callee, which Callers & callees shows." : "Record a call graph to see callers."}`);
}

export function flameView() {
	const {byNode, unit, event} = currentCost();
	return [moduleFlame("Flame graph", byNode, unit, {note: flatNotice(event)})];
}
