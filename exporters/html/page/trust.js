// How far the recording can be believed.
import {el} from "./dom.js";
import {badge, card} from "./widgets.js";

const SEVERITIES = {incomplete: ["incomplete", "error"], loss: ["warning", "warning"], note: ["note", ""]};

/** Options are kept from breaking at their dashes. @param {?string} fix */
export function fixNote(fix) {
	const parts = `Fix: ${fix}`.split(/(?<=\s)(--?[a-z][\w-]*)/);
	return fix && el("small", "fix", parts.map((part, i) => i % 2 ? el("code", "option", part) : part));
}

/** @param {Trust} trust */
export function trustCard({caveats}) {
	const has = (/** @type {string} */ severity) => caveats.some(caveat => caveat.severity === severity);
	const verdict = has("incomplete") ? badge("Incomplete", "error")
		: has("loss") ? badge("With reservations", "warning") : badge("No warnings", "good");
	const allClear = !caveats.length && el("p", "message faint", "No lost samples, cut stacks or missing names were found.");
	return card("Can I believe it?", [verdict], allClear, el("ul", "caveats", caveats.map(({severity, what, fix}) =>
		el("li", "", badge(SEVERITIES[severity][0], SEVERITIES[severity][1]),
			el("div", "", el("span", "what", what), fixNote(fix))))));
}
