// Errors and leaks, each with its stacks and source.
import {data, nameOf, sites} from "./data.js";
import {el, fill} from "./dom.js";
import {excerpt} from "./listing.js";
import {chosen, chosenNumbers} from "./state.js";
import {badge, card, emptyNote, notice, searchBox, searchTest, stateLink, table, tile} from "./widgets.js";
import {baseName, bytesText, changeText, counted, countText} from "./words.js";

/** @type {Record<string, string>} */
const STATUS_TONES = {new: "error", grown: "warning", shrunk: "good", fixed: "good", "not comparable": "note"};

/** @param {Frame} frame */
const frameName = frame => frame.address ?? nameOf(sites[frame.site].fn);

/** @param {Frame} frame */
function framePlace(frame) {
	const {fn, file, line} = sites[frame.site];
	return file ? `${baseName(data.files[file].path)}${line ? `:${line}` : ""}` : baseName(data.functions[fn].module);
}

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

/** @param {Finding[]} all which links count in @param {Finding[]} shown @param {Finding} [current] */
export function findingTable(all, shown, current) {
	return table([
		["", "", ({fate, level}) => fate ? badge(fate, STATUS_TONES[fate]) : badge(level, level)],
		["Finding", "wide", finding => stateLink({view: "findings", finding: all.indexOf(finding)},
			{id: `finding-${all.indexOf(finding)}`, class: "finding", "aria-current": finding === current},
			el("b", "", finding.kind), " in ",
			el("span", {class: "function", title: data.functions[sites[finding.frame.site].fn].name}, frameName(finding.frame)))],
		["Place", "faint", ({frame}) => framePlace(frame)],
		["Size", "number", findingSize],
	], shown);
}

/** The first frame in the user's own code has its source open. @param {Finding["stacks"][0]} stack */
function stackBlock({title, frames}) {
	const first = frames.find(frame => frame.isOwn);
	return el("div", "stack", title && el("h3", "", title), frames.map(frame => {
		const site = sites[frame.site], source = excerpt(site), kind = frame.isOwn ? "frame" : "frame faint";
		const words = [
			el("span", {class: "function", title: data.functions[site.fn].name}, frameName(frame)),
			site.isInlined && badge("inlined"), el("small", {title: data.files[site.file].path}, framePlace(frame)),
		];
		return source ? el("details", {open: frame === first}, el("summary", kind, words), source) : el("div", kind, words);
	}));
}

/** @param {Finding} finding */
function findingDetail(finding) {
	const runs = data.runs.filter(({id}) => finding.occurrences.some(({run}) => run === id));
	const places = new Set(runs.map(({facts, release}) => [facts.board, release].filter(Boolean).join(" ")));
	return card(finding.kind, [el("code", {class: "faint", title: "Fingerprint"}, finding.fingerprint)],
		el("p", "message", finding.message),
		data.runs.length > 1 && el("p", "message faint", `In ${counted(runs.length, "run")}: ${[...places].join(", ")}`),
		finding.stacks.map(stackBlock));
}

/** @param {Finding[]} all */
export function findingsBrowser(all) {
	if (!all.length)
		return card("Findings", [], emptyNote("No errors or leaks were found."));
	const threads = chosenNumbers("threads"), list = el("div", {class: "pane", id: "finding-list"});
	const passing = all.filter(({occurrences}) => !threads.length || occurrences.some(({thread}) => threads.includes(thread)));
	const current = passing.find(finding => finding === all[Number(chosen("finding"))]) ?? passing[0];
	function update() {
		const test = searchTest();
		fill(list, [findingTable(all, passing.filter(({kind, message, frame}) =>
			!test || test(`${kind} ${message} ${frameName(frame)} ${framePlace(frame)}`)), current)]);
	}
	update();
	const hidden = all.length - passing.length;
	return el("div", "columns even", card(counted(passing.length, "finding"),
		[hidden > 0 && stateLink({threads: null}, {class: "more"}, "All threads"), searchBox(update)],
		hidden > 0 && notice(`Not shown: ${counted(hidden, "finding")} in other threads.`), list),
	current && findingDetail(current));
}

/** @param {Findings} findings */
export function findingTiles({all, hasLeakCheck, lost, possiblyLost, reachable}) {
	const errors = all.filter(({isLeak}) => !isLeak).length;
	return [
		tile("Findings", countText(all.length), `${counted(errors, "error")}, ${counted(all.length - errors, "leak")}`,
			all.some(({level}) => level === "error") ? "error" : ""),
		hasLeakCheck && tile("Leaked", bytesText(lost),
			`${bytesText(possiblyLost)} possibly, ${bytesText(reachable)} reachable`, lost ? "error" : "good"),
	];
}
