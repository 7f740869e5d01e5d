// The flat profile, and the two call trees.
import {data} from "./data.js";
import {el, fill} from "./dom.js";
import {functionCosts, hasTotals} from "./inclusive.js";
import {aggregate} from "./merged_tree.js";
import {found, functionTexts, searchBox} from "./search.js";
import {chosen} from "./state.js";
import {treeTable} from "./tree_table.js";
import {currentCost} from "./weights.js";
import {card, functionLink, moduleLabel, shareBar, table, toggle} from "./widgets.js";
import {flatNotice} from "./view_flame.js";
import {amountText} from "./words.js";

/** Without call stacks or calls, total cost is not known.
 * @param {ReturnType<typeof functionCosts>} sums @param {number} whole @param {Measure} event */
export function functionTable(sums, whole, event) {
	const {unit} = event;
	/** @type {Parameters<typeof table<typeof sums[0]>>[0]} */
	const totals = [
		["Total", "", ({total}) => shareBar(total, whole, "total")],
		["", "number", ({total}) => amountText(total, unit)],
	];
	return table([
		["Function", "wide", ({key}) => functionLink(key)],
		["Module", "", ({key}) => moduleLabel(data.functions[key].module)],
		["Self", "", ({self}) => shareBar(self, whole)],
		["", "number", ({self}) => amountText(self, unit)],
		...hasTotals(event) ? totals : [],
	], sums);
}

export function functionsView() {
	const {weight, event} = currentCost(), sums = functionCosts(currentCost()), list = el("div");
	if (chosen("by-total"))
		sums.sort((a, b) => b.total - a.total);
	const update = () => fill(list, [functionTable(found(sums, ({key}, isWhole) => functionTexts(key, isWhole)), weight, event)]);
	update();
	return [card("Hottest functions", [searchBox(update), hasTotals(event) && toggle("by-total", "Sort by total")], list)];
}

/** @param {string} title @param {(aggregated: Aggregated) => Branch} grow */
export function treeView(title, grow) {
	const {byNode, unit, event} = currentCost();
	return [card(title, [], flatNotice(event), treeTable(grow(aggregate("functions", byNode)), unit))];
}
