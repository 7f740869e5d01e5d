// How far the recording can be believed.
import {el} from "./dom.js";
import {badge, card} from "./widgets.js";

/** @type {Record<Caveat["severity"], [text: string, tone: string]>} */
const SEVERITIES = {incomplete: ["incomplete", "error"], loss: ["warning", "warning"], note: ["note", ""]};

/** Options are kept from breaking at their dashes. @param {?string} fix */
export function fixNote(fix) {
	const parts = `Fix: ${fix}`.split(/(?<=\s)(--?[a-z][\w-]*)/);
	return fix && el("small", "fix", parts.map((part, i) => i % 2 ? el("code", "option", part) : part));
}

/** @param {Caveat[]} caveats */
export const caveatList = caveats => el("ul", "caveats", caveats.map(({severity, matters, what, fix}) =>
	el("li", "", badge(...SEVERITIES[matters ? severity : "note"]), el("div", "", el("span", "what", what), fixNote(fix)))));

/** @param {Trust} trust @param {string | false} scope the runs that it is about @param {Caveat[]} ofOtherRuns */
export function trustCard({caveats}, scope = false, ofOtherRuns = []) {
	const all = [...caveats, ...ofOtherRuns];
	const verdict = all.some(({severity}) => severity === "incomplete") ? badge("Incomplete", "error")
		: all.some(({matters}) => matters) ? badge("With reservations", "warning") : badge("No warnings", "good");
	const allClear = !caveats.length && el("p", "message faint", "No lost samples, truncated stacks or missing names were found.");
	return card("Can I believe it?", [verdict], scope && el("p", {class: "message faint", id: "trust-scope"}, scope), allClear,
		caveatList(caveats),
		ofOtherRuns.length > 0 && el("div", {id: "other-caveats"}, el("p", "message faint", "The other runs"),
			caveatList(ofOtherRuns)));
}
