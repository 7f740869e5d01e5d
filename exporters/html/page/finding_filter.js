// Which findings pass the reader's filters and search.
import {data, nameOf, sites} from "./data.js";
import {isRunShown} from "./runs.js";
import {found} from "./search.js";
import {siteVerdicts} from "./shown_stacks.js";
import {chosen, chosenNumbers} from "./state.js";
import {baseName} from "./words.js";

/** @param {Frame} frame */
export const frameName = frame => frame.address ?? nameOf(sites[frame.site].fn);

/** @param {Frame} frame */
export function framePlace(frame) {
	const {fn, file, line} = sites[frame.site];
	return file ? `${baseName(data.files[file].path)}${line ? `:${line}` : ""}` : baseName(data.functions[fn].module);
}

/** What the lists above the findings choose by, each with its key in the state and its label.
 * @type {[key: string, label: string, valueOf: (finding: Finding) => string | undefined][]} */
export const FINDING_FACETS = [["kind", "kinds", ({kind}) => kind], ["level", "levels", ({level}) => level],
	["status", "statuses", ({fate}) => fate]];

/** Applies the filters that hold in every view. As on the command line, frame filters judge the first stack.
 * @param {Finding[]} all */
export function passingFindings(all) {
	const threads = chosenNumbers("threads"), verdicts = siteVerdicts();
	return all.filter(({occurrences, stacks}) => {
		const judged = [0, ...(stacks[0]?.frames ?? []).map(({site}) => site)].map(site => verdicts[site]);
		return judged.some(({isFocused}) => isFocused) && !judged.some(({isIgnored}) => isIgnored) &&
			occurrences.some(({run, thread}) => isRunShown(run) && (!threads.length || threads.includes(thread)));
	});
}

/** @param {Finding} finding */
function findingTexts({kind, message, fingerprint, frame, stacks}) {
	const frames = [frame, ...stacks.flatMap(stack => stack.frames)];
	return [`${kind} in ${frameName(frame)}`, message, fingerprint, ...frames.flatMap(each => {
		const {name, module} = data.functions[sites[each.site].fn];
		return [frameName(each), framePlace(each), name, module];
	})];
}

/** Applies the lists and the search of the view of findings. @param {Finding[]} findings */
export function soughtFindings(findings) {
	return found(findings.filter(finding =>
		FINDING_FACETS.every(([key, , valueOf]) => !chosen(key) || chosen(key) === valueOf(finding))), findingTexts);
}
