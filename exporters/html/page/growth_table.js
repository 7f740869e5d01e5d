// The allocation sites that keep growing.
import {data, sites} from "./data.js";
import {el} from "./dom.js";
import {card, emptyNote, functionLink, table} from "./widgets.js";
import {baseName, bytesText} from "./words.js";

/** @param {GrowingSite} growing @param {Parameters<typeof functionLink>[1]} where */
function growingSiteLabel({site}, where) {
	const {fn, file, line} = sites[site];
	const place = file ? `${baseName(data.files[file].path)}${line ? `:${line}` : ""}` : baseName(data.functions[fn].module);
	return [functionLink(fn, where), el("small", "fix faint", place)];
}

/** @param {Heap} heap @param {Parameters<typeof functionLink>[1]} where the links lead */
export function growthCard({run}, where) {
	const growing = data.growth?.sites.filter(site => site.run === run) ?? [];
	const verdict = data.growth?.judgedRuns.includes(run) ? "No allocation site keeps growing." :
		"This profile has too few snapshots with a tree to tell.";
	return card("Sites that keep growing", [], !growing.length ? emptyNote(verdict) : table([
		["Site", "prose", site => growingSiteLabel(site, where)],
		["Grows by", "number", ({rate, first, last}) =>
			[el("b", "", rate), el("small", "fix faint", `${bytesText(first)} → ${bytesText(last)}`)]],
	], growing, 8));
}
