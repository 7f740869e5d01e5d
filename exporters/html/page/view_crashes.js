// Crashes and hangs, grouped by bug, each with the stacks and source of one of its crashes.
import {data, sites} from "./data.js";
import {el} from "./dom.js";
import {isRunShown, runsOf, runTitle} from "./runs.js";
import {chosen, isPrinting} from "./state.js";
import {stackBlock} from "./view_findings.js";
import {badge, card, emptyNote, listPane, notice, notInThisRun, stateLink, table} from "./widgets.js";
import {counted, countText} from "./words.js";

const CRASHES_AT_FIRST = 10;

/** @type {Record<string, string>} */
const CRASH_TONES = {new: "error", gone: "good", "not comparable": "note"};

/** @param {CrashGroup} group */
const shownMembers = ({members}) => members.filter(({run}) => isRunShown(run));

/** @param {CrashGroup} group @param {(run: Run) => string | null | undefined} valueOf */
const valuesOfRuns = (group, valueOf) =>
	[...new Set(runsOf(shownMembers(group).map(({run}) => run)).flatMap(run => valueOf(run) || []))];

/** @param {CrashGroup} group */
function crashCountText(group) {
	return group.countBySide?.map(countText).join(" → ") ?? `${countText(shownMembers(group).length)}×`;
}

/** @param {CrashGroup[]} groups @param {CrashGroup} [current] */
export function crashTable(groups, current) {
	return table([
		["", "", ({fate}) => fate && badge(fate, CRASH_TONES[fate])],
		["Bug", "prose", group => stateLink({view: "crashes", crash: group.fingerprint},
			{id: `crash-${group.fingerprint}`, class: "finding", "aria-current": group === current}, group.title)],
		["Count", "number", crashCountText],
	], groups, undefined, current);
}

/** @param {CrashStack} stack */
function crashStackBlock(stack) {
	const block = stackBlock(stack);
	if (stack.ending)
		block.append(el("div", "frame faint", stack.ending));
	return block;
}

/** @param {CrashGroup} group */
function crashSpread(group) {
	const times = shownMembers(group).flatMap(({time}) => time ?? []).sort();
	return el("dl", "facts", [
		["Boards", valuesOfRuns(group, run => run.facts.board).join(", ")],
		["Releases", valuesOfRuns(group, run => run.release).join(", ")],
		["First seen", times[0]], ["Last seen", times.length > 1 && times.at(-1)],
	].flatMap(([title, value]) => value ? [el("dt", "", title), el("dd", "", value)] : []));
}

/** @param {CrashGroup} group */
function crashOccurrences(group) {
	const members = shownMembers(group);
	return !data.comparison && members.length > 1 && el("details", "stack", el("summary", "", `All ${members.length} crashes`),
		table([["Time", "", ({time}) => time], ["Run", "prose", ({run}) => runsOf([run]).map(runTitle)]], members,
			CRASHES_AT_FIRST));
}

/** @param {CrashStack[]} stacks */
function lacksSource(stacks) {
	const places = stacks.flatMap(({frames}) => frames.map(({site}) => sites[site])).filter(({isOwn, file}) => isOwn && file);
	return data.hasSource && places.length > 0 && !places.some(({file}) => data.files[file].lines);
}

/** @param {CrashGroup} group */
function crashDetail(group) {
	const {fingerprint, isNamed, examples} = group;
	const {run, headline, circumstances, message, blamed, others} = examples.find(one => isRunShown(one.run)) ?? examples[0];
	return card("What happened", [el("code", {class: "faint fingerprint", title: "Fingerprint"}, fingerprint)],
		!isRunShown(run) && notice(`This is the same bug in run ${run}. For the chosen run's own crash, make a report with --run.`),
		el("p", "message headline", `${headline}.`), el("p", "message faint", circumstances),
		message && el("p", "message", el("code", "", message)),
		!isNamed && notice("Names are missing, so this fingerprint holds for this build only."),
		blamed.map(crashStackBlock),
		lacksSource(blamed) && el("p", "message faint", "To see the code here, make the report with --source DIR."),
		others.length > 0 && el("details", {class: "stack other-threads", open: isPrinting()},
			el("summary", "", counted(others.length, "other thread")), others.map(crashStackBlock)),
		crashSpread(group), crashOccurrences(group));
}

/** @param {CrashGroup[]} all */
export const shownCrashGroups = all => all.filter(group => shownMembers(group).length);

/** On paper, every bug has its detail. @param {CrashGroup[]} all */
export function crashesView(all) {
	const groups = shownCrashGroups(all);
	if (!groups.length)
		return [card("Crashes", [], all.length ? notInThisRun("This run holds no crash.") : emptyNote("There are no crashes."))];
	const wanted = groups.find(({fingerprint}) => fingerprint === chosen("crash")), current = wanted ?? groups[0];
	return [el("div", "columns even", card("Crashes, by bug", [], listPane("crash-list", crashTable(groups, current))),
		el("div", {id: "finding-detail"}, chosen("crash") && !wanted && notice("The chosen bug is not in this list."),
			(isPrinting() ? groups : [current]).map(crashDetail)))];
}

/** @param {Conclusion} conclusion */
export const crashesEvidence = ({fingerprint}) =>
	Boolean(data.crashes?.some(group => group.fingerprint === fingerprint)) && {crash: fingerprint};
