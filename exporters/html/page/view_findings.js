// Errors and leaks, each with its stacks and source.
import {data, sites} from "./data.js";
import {el, fill} from "./dom.js";
import {FINDING_FACETS, frameName, framePlace, passingFindings, soughtFindings} from "./finding_filter.js";
import {frameFilterBar} from "./frame_tools.js";
import {excerpt} from "./listing.js";
import {chosenRun, isRunShown, runsOf, runsTitle} from "./runs.js";
import {searchBox} from "./search.js";
import {siteVerdicts} from "./shown_stacks.js";
import {chosen, isPrinting, NO_FILTERS} from "./state.js";
import {badge, card, dropDown, emptyNote, listPane, notice, notInThisRun, stateLink, table, tile} from "./widgets.js";
import {bytesText, changeText, counted, countText} from "./words.js";

/** @type {Record<string, string>} */
const STATUS_TONES = {new: "error", grown: "warning", shrunk: "good", fixed: "good", "not comparable": "note"};

/** @param {Measured} [pair] @returns {pair is Pair} */
const hasChanged = pair => !!pair && pair[0] !== null && pair[1] !== null && pair[0] !== pair[1];

/** @param {Finding} finding */
function findingSize({isLeak, bytes, bytesBySide, count, countBySide}) {
	if (isLeak)
		return hasChanged(bytesBySide) ? changeText(bytesBySide, "bytes") : bytesText(bytes);
	if (hasChanged(countBySide) && countBySide[0] && countBySide[1])
		return `${countText(countBySide[0])}× → ${countText(countBySide[1])}×`;
	return count ? `${countText(count)}×` : "";
}

/** Links hold this, so that they outlast another order and another report. @type {Map<Finding, string>} */
const findingKeys = new Map();
/** @type {Map<string, number>} */
const fingerprintUses = new Map();
for (const finding of (data.findings ?? data.comparison?.findings)?.all ?? []) {
	const use = (fingerprintUses.get(finding.fingerprint) ?? 0) + 1;
	fingerprintUses.set(finding.fingerprint, use);
	findingKeys.set(finding, use > 1 ? `${finding.fingerprint}-${use}` : finding.fingerprint);
}

/** @param {Finding[]} shown @param {Finding} [current] */
export function findingTable(shown, current) {
	return table([
		["", "", ({fate, level}) => fate ? badge(fate, STATUS_TONES[fate]) : badge(level, level)],
		["Finding", "wide", finding => stateLink({view: "findings", finding: findingKeys.get(finding) ?? null},
			{id: `finding-${findingKeys.get(finding)}`, class: "finding", "aria-current": finding === current},
			el("b", "", finding.kind), " in ",
			el("span", {class: "function", title: data.functions[sites[finding.frame.site].fn].name}, frameName(finding.frame)))],
		["Place", "faint", ({frame}) => framePlace(frame)],
		["Size", "number", findingSize],
	], shown, undefined, current);
}

/** The first frame in the user's own code has its source open. @param {{title: ?string, frames: Frame[]}} stack */
export function stackBlock({title, frames}) {
	const verdicts = siteVerdicts(), shown = frames.filter(({site}) => !verdicts[site].isHidden);
	const first = shown.find(({site}) => sites[site].isOwn), hidden = frames.length - shown.length;
	return el("div", "stack", title && el("h3", "", title), shown.map(frame => {
		const site = sites[frame.site], source = excerpt(site), kind = site.isOwn ? "frame" : "frame faint";
		const words = [
			el("span", {class: "function", title: data.functions[site.fn].name}, frameName(frame)),
			site.isInlined && badge("inlined"), el("small", {title: data.files[site.file].path}, framePlace(frame)),
			...(frame.remarks ?? []).map(remark => badge(remark)),
		];
		return source ? el("details", {open: frame === first}, el("summary", kind, words), source) : el("div", kind, words);
	}), hidden > 0 && el("div", "frame faint", `${counted(hidden, "frame")} hidden`));
}

/** @param {Finding} finding */
function findingDetail(finding) {
	const runs = runsOf([...new Set(finding.occurrences.map(({run}) => run))]);
	return card(finding.kind, [el("code", {class: "faint fingerprint", title: "Fingerprint"}, finding.fingerprint)],
		el("p", "message", finding.message), data.runs.length > 1 && el("p", "message faint", runsTitle(runs)),
		finding.stacks.map(stackBlock));
}

/** @param {Finding[]} findings */
function facetLists(findings) {
	return FINDING_FACETS.map(([key, label, valueOf]) => {
		const values = [...new Set([chosen(key), ...findings.map(valueOf)])].flatMap(value => value || []).sort();
		return (values.length > 1 || chosen(key)) &&
			dropDown(key, label, [["", `All ${label}`], ...values.map(value => /** @type {[string, string]} */ ([value, value]))],
				chosen(key));
	});
}

/** The detail is always that of a finding in the list. On paper, every finding has its own. @param {Finding[]} all */
export function findingsBrowser(all) {
	if (!all.length)
		return card("Findings", [], emptyNote("There are no findings."));
	const passing = passingFindings(all), hidden = all.length - passing.length;
	const count = el("output", {id: "finding-count", class: "faint"}), list = el("div"), detail = el("div", {id: "finding-detail"});
	function update() {
		const shown = soughtFindings(passing), wanted = shown.find(finding => findingKeys.get(finding) === chosen("finding"));
		const current = wanted ?? shown[0], isLinkDead = chosen("finding") && !wanted;
		count.textContent = `${countText(shown.length)} of ${countText(all.length)}`;
		fill(list, [listPane("finding-list", findingTable(shown, current))]);
		fill(detail, [isLinkDead && notice("The chosen finding is not in this list."),
			...(isPrinting() ? shown : shown.slice(0, 1).map(() => current)).map(findingDetail)]);
	}
	update();
	return el("div", "columns even", card("Findings", [count, ...facetLists(passing), searchBox(update)],
		hidden > 0 && el("p", "notice", `The filters leave out ${counted(hidden, "finding")}. `,
			stateLink({...NO_FILTERS, run: null}, {class: "more"}, "Show all")), list), detail);
}

/** The findings of the chosen run, or of all; undefined if no such run looked for any. */
export function shownFindings() {
	const run = chosenRun(), {findings} = data;
	if (!run || !findings)
		return findings;
	const all = findings.all.filter(({occurrences}) => occurrences.some(occurrence => isRunShown(occurrence.run)));
	return all.length ? {...findings, all} : undefined;
}

/** @param {Findings} findings */
export function findingTiles({all, hasLeakCheck, lost, possiblyLost, reachable}) {
	const passing = passingFindings(all), errors = passing.filter(({isLeak}) => !isLeak).length;
	const isWhole = passing.length === data.findings?.all.length;
	const isIncomplete = data.trust.caveats.some(({severity}) => severity === "incomplete");
	return [
		tile("Findings", countText(passing.length), `${counted(errors, "error")}, ${counted(passing.length - errors, "leak")}`,
			passing.some(({level}) => level === "error") ? "error" : ""),
		hasLeakCheck || all.some(({isLeak}) => isLeak) ? tile(isWhole ? "Leaked" : "Leaked, unfiltered", bytesText(lost),
			`${bytesText(possiblyLost)} possibly, ${bytesText(reachable)} reachable`, lost ? "error" : isIncomplete ? "" : "good")
			: tile("Leaked", "not checked", "no leak check ran to its end", "warning"),
	];
}

export function findingsView() {
	const findings = shownFindings();
	return findings ? [frameFilterBar(), el("div", "tiles", findingTiles(findings)), findingsBrowser(findings.all)]
		: [card("Findings", [], notInThisRun("This run has no findings, or did not look for any."))];
}

/** @param {Conclusion} conclusion */
export const findingsEvidence = ({fingerprint}) => fingerprintUses.has(fingerprint ?? "") && {finding: fingerprint};
