// What changed between two recordings.
import {changeColour, isDark} from "./colours.js";
import {data, nameOf, nodes, unpack} from "./data.js";
import {el, fill, styled} from "./dom.js";
import {foldToggle} from "./frame_tools.js";
import {found, functionTexts, searchBox} from "./search.js";
import {chosen} from "./state.js";
import {trustCard} from "./trust.js";
import {badge, card, functionLink, moreLink, notice, stateLink, swatch, table, tile, toggle} from "./widgets.js";
import {crashesView, crashTable} from "./view_crashes.js";
import {findingsBrowser, findingTable} from "./view_findings.js";
import {flameCard} from "./view_flame.js";
import {changeText, countText, measuredText, passageText} from "./words.js";

const CHANGES_IN_BRIEF = 8;

/** What is not comparable counts as no growth. @param {Measured} pair */
const growthOf = ([before, after]) => before === null || after === null ? 0 : after - before;

/** @param {Measured} pair */
const changeTone = pair => growthOf(pair) > 0 ? "error" : growthOf(pair) < 0 ? "good" : "";

/** @param {Measured[]} pairs */
const largestChange = pairs => pairs.reduce((most, pair) => Math.max(most, Math.abs(growthOf(pair))), 1);

/** @param {Measured} pair @param {number} largest @param {Unit} unit */
function changeBar(pair, largest, unit) {
	const bar = styled(el("i"), {width: `${50 * Math.abs(growthOf(pair)) / largest}%`});
	return el("span", `share change ${growthOf(pair) > 0 ? "up" : "down"}`,
		el("b", "", changeText(pair, unit)), el("span", "", bar));
}

/** @param {FunctionChange} change */
function changeBadges({self, status, isFlagged, isWholeModule}) {
	return [status && badge(status, isFlagged ? changeTone(self) : ""), isWholeModule && badge("functions not comparable", "")];
}

/** Leads to the function in the flame graph, with the old widths if it is gone. @param {FunctionChange} change */
function changeLink({fn, total}) {
	return stateLink({view: "flame", search: nameOf(fn), old: total[1] === 0}, {class: "function", title: data.functions[fn].name},
		nameOf(fn));
}

/** @param {CostChanges} costs @param {FunctionChange[]} shown */
function changeTable({functions, unit}, shown, heading = "Self Δ") {
	const largest = largestChange([...functions, ...shown].map(({self}) => self));
	return table([
		["Function", "wide", change => [changeLink(change), ...changeBadges(change)]],
		[heading, "", ({self}) => changeBar(self, largest, unit)],
		["Old", "number", ({self}) => measuredText(self[0], unit)],
		["New", "number", ({self}) => measuredText(self[1], unit)],
		["Total Δ", "number", ({total}) => changeText(total, unit)],
	], shown);
}

/** @param {CostChanges} costs */
function changesCard(costs) {
	const list = el("div");
	const sought = () => found(costs.functions, ({fn}, isWhole) => functionTexts(fn, isWhole));
	const update = () => fill(list, [changeTable(costs, sought())]);
	update();
	const noise = costs.hasSpread ? "the spread between runs" : "sampling noise";
	return card("Change by function", [searchBox(update)],
		el("p", "message faint", `A coloured badge marks a change in self cost that ${noise} does not explain.`), list);
}

/** @param {CostChanges} costs */
function differentialFlame({stacks, scale, unit, weight}) {
	if (weight.includes(null))
		return notice("One input has no samples, so the costs are not comparable.");
	const sides = stacks.map((column, side) => {
		const byNode = new Float64Array(nodes.count), pairs = unpack(column);
		for (let at = 0; at < pairs.length; at += 2)
			byNode[pairs[at]] += pairs[at + 1] * (side ? scale : 1);
		return byNode;
	});
	const drawn = chosen("old") ? 0 : 1;
	/** @param {Branch} branch @returns {Pair} */
	const pairOf = ({total, other}) => drawn ? [other, total] : [total, other];
	/** @type {[string, Pair][]} */
	const keys = [["new", [0, 9]], ["grew", [6, 9]], ["within 5%", [9, 9]], ["shrank", [9, 6]], ["gone", [9, 0]]];
	return flameCard("Differential flame graph", sides[drawn], {
		colour: (branch, dark) => changeColour(pairOf(branch), dark),
		describe: branch => [passageText(pairOf(branch), unit)],
		label: branch => changeText(pairOf(branch), unit),
	}, [
		...keys.map(([text, pair]) => el("span", "module", swatch(changeColour(pair, isDark())), text)),
		el("span", "module", drawn ? "Widths are the new cost. Old widths shows what is gone." : "Widths are the old cost."),
	], {other: sides[1 - drawn], tools: [toggle("old", "Old widths"), foldToggle()]});
}

/** @param {HeapChanges} heap @param {HeapChanges["sites"]} shown */
function peakChangesCard(heap, shown) {
	const largest = largestChange(heap.sites.map(({bytes}) => bytes));
	return card("The heap's peak, by allocation site", [], table([
		["Allocated in", "wide", ({fn}) => functionLink(fn)],
		["Δ", "", ({bytes}) => changeBar(bytes, largest, "bytes")],
		["Old", "number", ({bytes}) => measuredText(bytes[0], "bytes")],
		["New", "number", ({bytes}) => measuredText(bytes[1], "bytes")],
	], shown));
}

/** @param {Comparison} comparison */
function comparisonOverview({costs, crashes, findings, heap, failedGates, verdict, sides}) {
	/** @param {string} label @param {Measured} pair @param {Unit} unit */
	const changeTile = (label, pair, unit) => tile(label, changeText(pair, unit), passageText(pair, unit), changeTone(pair));
	const withFate = (/** @type {string} */ wanted) => findings?.all.filter(({fate}) => fate === wanted).length ?? 0;
	const uncompared = withFate("not comparable");
	const flagged = costs?.functions.filter(({isFlagged}) => isFlagged) ?? [];
	const ownChanges = costs?.ownFunctions?.filter(({isFlagged}) => isFlagged) ?? [];
	return [
		card("Verdict", [], el("p", {class: "message headline", id: "verdict"}, verdict),
			el("dl", "facts", ["Old", "New"].flatMap((term, side) => [el("dt", "", term), el("dd", "", sides[side])]))),
		...failedGates.map(gate => el("p", "notice error", gate)),
		costs && costs.scale !== 1 && notice(`The new cost is scaled by ${costs.scale.toPrecision(3)} to the old ${
			costs.isNormalised ? "run's length" : "side's number of recordings"}.`),
		el("div", "tiles", costs && changeTile(costs.event, costs.weight, costs.unit),
			costs && tile("Changed beyond noise", countText(flagged.length), `of ${countText(costs.tested)} functions`),
			findings && tile("New findings", countText(withFate("new")),
				`${withFate("fixed")} fixed, ${withFate("grown")} grown${uncompared ? `, ${uncompared} not comparable` : ""}`,
				withFate("new") ? "error" : uncompared ? "" : "good"),
			findings && changeTile("Leaked", findings.lost, "bytes"), heap && changeTile("Heap peak", heap.peak, "bytes")),
		el("div", "columns", el("div", "",
			costs && ownChanges.length > 0 && card("Own functions, with the library and kernel cost that they cause", [],
				changeTable(costs, ownChanges, "Δ")),
			costs && card("Largest changes", [moreLink("functions", "All functions")],
				changeTable(costs, costs.functions.slice(0, Math.max(CHANGES_IN_BRIEF, flagged.length)))),
			costs && differentialFlame(costs),
			crashes && card("Crashes that changed", [moreLink("crashes", "All crashes")],
				crashTable(crashes.filter(({fate}) => fate !== "remaining"))),
			findings && card("Findings that changed", [moreLink("findings", "All findings")],
				findingTable(findings.all.filter(({fate}) => fate !== "remaining"))),
			heap && peakChangesCard(heap, heap.sites.filter(({bytes}) => bytes[0] !== bytes[1]))),
		trustCard(data.trust)),
	];
}

/** @param {Comparison} comparison @returns {(View | undefined)[]} */
export function comparisonViews(comparison) {
	const {costs, crashes, findings, heap} = comparison;
	return [
		{id: "overview", title: "Overview", render: () => comparisonOverview(comparison)},
		costs && {id: "flame", title: "Flame graph", render: () => [differentialFlame(costs)]},
		costs && {id: "functions", title: "Functions", render: () => [changesCard(costs)]},
		crashes && {id: "crashes", title: "Crashes", count: () => crashes.length, render: () => crashesView(crashes)},
		findings && {id: "findings", title: "Findings", count: () => findings.all.length,
			render: () => [findingsBrowser(findings.all)]},
		heap && {id: "heap", title: "Heap", render: () => [peakChangesCard(heap, heap.sites)]},
	];
}
