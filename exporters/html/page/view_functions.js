// The flat profile, and the two call trees.
import {data} from "./data.js";
import {el, fill} from "./dom.js";
import {functionSums, aggregate} from "./merged_tree.js";
import {chosen} from "./state.js";
import {treeTable} from "./tree_table.js";
import {currentCost} from "./weights.js";
import {card, functionLink, moduleLabel, searchBox, searchTest, shareBar, table, toggle} from "./widgets.js";
import {flatNotice} from "./view_flame.js";
import {amountText} from "./words.js";

/** @param {ReturnType<typeof functionSums>} sums @param {number} whole @param {Unit} unit */
export function functionTable(sums, whole, unit) {
	return table([
		["Function", "wide", ({key}) => functionLink(key)],
		["Module", "", ({key}) => moduleLabel(data.functions[key].module)],
		["Self", "", ({self}) => shareBar(self, whole)],
		["", "number", ({self}) => amountText(self, unit)],
		["Total", "", ({total}) => shareBar(total, whole, "total")],
		["", "number", ({total}) => amountText(total, unit)],
	], sums);
}

export function functionsView() {
	const {byNode, weight, unit} = currentCost(), sums = functionSums(byNode), list = el("div");
	if (chosen("by-total"))
		sums.sort((a, b) => b.total - a.total);
	function update() {
		const test = searchTest();
		fill(list, [functionTable(sums.filter(({key}) => !test || test(data.functions[key].name)), weight, unit)]);
	}
	update();
	return [card("Hottest functions", [searchBox(update), toggle("by-total", "Sort by total")], list)];
}

/** @param {string} title @param {(aggregated: Aggregated) => Branch} grow */
export function treeView(title, grow) {
	const {byNode, unit, event} = currentCost(), root = grow(aggregate(chosen("folded") ? "folded" : "functions", byNode));
	return [card(title, [toggle("folded", "Fold recursion")], flatNotice(event), treeTable(root, unit))];
}
