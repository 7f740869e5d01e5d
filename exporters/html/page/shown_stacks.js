// The stacks under the frame filters that the reader has chosen. Every view of cost, heap or findings starts from them.
import {cachedLast, data, nodes, sites} from "./data.js";
import {filterStacks} from "./frame_filter.js";
import {chosen, chosenNumbers} from "./state.js";

export const FRAME_LISTS = ["focus", "ignore", "hide"];

/** @param {string} name */
function addPlaceholder(name) {
	const fn = data.functions.push({name, brief: name, module: "", hasName: false, isCutMark: false}) - 1;
	return sites.push({fn, module: 0, file: 0, line: 0, isInlined: false, isOwn: false}) - 1;
}

const NO_OWN_FRAME = addPlaceholder("[no own frame]"), HIDDEN_FRAMES = addPlaceholder("[hidden]");

/** A comparison's tables are computed beforehand, so only its flame graph's recursion can be folded.
 * @param {string} list */
export const chosenFunctions = list => data.comparison ? [] : chosenNumbers(list).filter(fn => fn && data.functions[fn]);

/** Changes whenever a frame filter does. */
export const frameFilterKey = () => ["own", "folded", ...FRAME_LISTS].map(chosen).join("/");

const verdictsFor = cachedLast(/** @type {(key: string) => import("./frame_filter.js").SiteVerdict[]} */ (() => {
	// As on the command line, a name means that function in every module.
	const [focus, ignore, hide] = FRAME_LISTS.map(list => new Set(chosenFunctions(list).map(fn => data.functions[fn].name)));
	const hidesForeign = Boolean(chosen("own")) && !data.comparison;
	return sites.map(({fn, isOwn}) => {
		const {name, hasName, isCutMark} = data.functions[fn];
		return {
			isFocused: !focus.size || focus.has(name), isIgnored: ignore.has(name), isCutMark, fn: hasName ? fn : 0,
			isHidden: !isCutMark && (hide.has(name) || (hidesForeign && !isOwn)),
		};
	});
}));

export const siteVerdicts = () => verdictsFor(frameFilterKey());

const stacksFor = cachedLast((/** @type {ReturnType<typeof siteVerdicts>} */ verdicts) =>
	filterStacks(nodes, verdicts, Boolean(chosen("folded")), chosen("own") ? NO_OWN_FRAME : HIDDEN_FRAMES));

export const shownStacks = () => stacksFor(siteVerdicts());
