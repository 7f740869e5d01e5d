// Each module: which build ran, which file gave its names, and what would give better ones.
import {data, nodes} from "./data.js";
import {el} from "./dom.js";
import {sumByKey, aggregate} from "./merged_tree.js";
import {currentCost} from "./weights.js";
import {badge, card, moduleLabel, shareBar, table} from "./widgets.js";

/** The heaviest first. */
export function moduleRows() {
	const {byNode, weight} = data.events.length ? currentCost() : {byNode: new Float64Array(nodes.count), weight: 0};
	const sums = new Map(sumByKey(aggregate("modules", byNode)).map(sum => [sum.key, sum]));
	return data.modules.map((module, i) => ({self: 0, total: 0, ...sums.get(i + 1), ...module, whole: weight}))
		.filter(({isCode, total}) => isCode || total).sort((a, b) => b.self - a.self || b.total - a.total);
}

/** @param {Module} module */
export function verdictBadges({status, isVerified, isCode, file}) {
	if (!isCode)
		return [badge("no file needed", "")];
	const tone = status === "debug" ? "good" : status === "mismatch" ? "error" : file ? "" : "warning";
	return [badge(status, tone), file && (isVerified ? badge("build verified", "good") : badge("not verified", "warning"))];
}

export function symbolsView() {
	/** @param {string} term @param {?string} text */
	const line = (term, text) => text && el("div", "", el("span", "faint", `${term} `), text);
	return [card("Symbols and build IDs", [], table([
		["Module", "", ({path}) => moduleLabel(path)],
		["Self", "", ({self, whole}) => shareBar(self, whole)],
		["Total", "", ({total, whole}) => shareBar(total, whole, "total")],
		["Verdict", "badges", verdictBadges],
		["Details", "prose", ({path, buildId, file, lacks, fix}) => [
			line("Path", path), line("Build ID", buildId), line("Names from", file), line("Lacks", lacks), line("Fix", fix)]],
	], moduleRows()))];
}
