// One function between its callers and its callees.
import {data, nameOf, rowsOf, sites} from "./data.js";
import {el} from "./dom.js";
import {frameActions} from "./frame_tools.js";
import {functionCosts, hasTotals} from "./inclusive.js";
import {sumByKey, aggregate} from "./merged_tree.js";
import {siteVerdicts} from "./shown_stacks.js";
import {chosen} from "./state.js";
import {currentCost, filterRows} from "./weights.js";
import {card, dropDown, emptyNote, functionLink, moduleLabel, notice, shareBar, stateLink, table} from "./widgets.js";
import {flatNotice} from "./view_flame.js";
import {amountText, baseName, shareText} from "./words.js";

const FUNCTIONS_OFFERED = 200;

/** @param {string} title @param {ReturnType<typeof sumByKey>} sums @param {number} whole @param {Unit} unit */
function neighboursCard(title, sums, whole, unit) {
	return card(title, [], sums.length ? table([
		["Function", "wide", ({key}) => functionLink(key)],
		["Module", "", ({key}) => moduleLabel(data.functions[key].module)],
		["Of all cost", "", ({total}) => shareBar(total, whole, "total")],
		["", "number", ({total}) => amountText(total, unit)],
	], sums.sort((a, b) => b.total - a.total)) : emptyNote("None was recorded."));
}

const ARCS_NOTICE = "These are pairs of caller and callee, not whole stacks. A pair counts at every level of a recursion. " +
	"A sampling tool that walks frame pointers may skip the caller of a leaf function, and name that one's caller instead.";
const CALLS_NOTICE = "These are the inclusive costs of direct calls. A recursive call is counted in the call that began it.";

/** @param {number} fn @param {Measure} event */
function costlessNotice(fn, event) {
	const isHidden = sites.every((site, id) => site.fn !== fn || siteVerdicts()[id].isHidden);
	return notice(isHidden ? "The filters hide this function, so its callers bear its cost."
		: `This function has no ${event.name} under these filters. Another event or run may have it.`);
}

export function callsView() {
	const {byNode, weight, unit, event} = currentCost(), sums = functionCosts(currentCost());
	const fn = data.functions[Number(chosen("fn"))] && Number(chosen("fn")) || sums[0]?.key;
	if (!fn)
		return [card("Callers & callees", [], emptyNote("No cost passes the filters."))];
	const hasArcs = event.arcs.nodes[1] > 0, own = sums.find(({key}) => key === fn) ?? {self: 0, total: 0};
	const aggregated = aggregate("functions", hasArcs ? filterRows(rowsOf(event.arcs), false).byNode : byNode);
	const {keys, parents} = aggregated.mergedTree;
	const callers = sumByKey(aggregated, entry => keys[entry] === fn && parents[entry] ? keys[parents[entry]] : -1);
	const callees = sumByKey(aggregated, entry => keys[parents[entry]] === fn ? keys[entry] : -1);
	const offered = new Set([...sums.slice(0, FUNCTIONS_OFFERED).map(({key}) => key), fn]);
	const file = sites.find(site => site.fn === fn && site.file)?.file;
	const isCostless = !own.total && !callers.length && !callees.length;
	const amount = (/** @type {number} */ part) => `${amountText(part, unit)} (${shareText(part, weight)})`;
	return [
		card(nameOf(fn), [
			file ? stateLink({view: "source", fn}, {class: "more"}, `${baseName(data.files[file].path)} →`) : null,
			...frameActions(fn),
			dropDown("fn", "Function", [...offered].map(key => [String(key), nameOf(key)]), String(fn)),
		], el("dl", "facts", [
			["Name", el("code", "", data.functions[fn].name)], ["Module", data.functions[fn].module],
			["Self", amount(own.self)], ["Total", hasTotals(event) ? amount(own.total) : "not measured: there are no call stacks"],
		].flatMap(([term, value]) => [el("dt", "", term), el("dd", "", value)])),
		isCostless && costlessNotice(fn, event), hasArcs ? notice(event.hasCalls ? CALLS_NOTICE : ARCS_NOTICE) : flatNotice(event)),
		el("div", "columns even", neighboursCard("Callers", callers, weight, unit),
			neighboursCard("Callees", callees, weight, unit)),
	];
}

/** @param {Conclusion} conclusion */
export const callsEvidence = ({event, site}) => Boolean(event && site) && {event, fn: sites[site].fn};
