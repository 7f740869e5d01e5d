// The conclusions, each a link to its evidence.
import {data} from "./data.js";
import {el} from "./dom.js";
import {chosen, isPrinting, NO_FILTERS} from "./state.js";
import {caveatList} from "./trust.js";
import {badge, card, stateLink, toggle} from "./widgets.js";

const CONCLUSIONS_AT_FIRST = 5, CAVEATS_ABOVE = 3;

/** @type {Record<string, string>} */
const KIND_TONES = {crash: "error", deadlock: "error", error: "error", growth: "warning", leak: "warning", stall: "warning"};

/** A conclusion is about the whole report, so its link clears the filters. @param {Conclusion} conclusion
 * @param {number} index @param {View[]} views */
function conclusionItem(conclusion, index, views) {
	const {kind, headline, path, fleet, run, nextRecording} = conclusion;
	const [evidence] = views.flatMap(view => {
		const changes = view.evidence?.(conclusion);
		return changes ? [{...NO_FILTERS, run: data.runs.length > 1 && run > 0 && run, view: view.id, ...changes}] : [];
	});
	return el("li", "", badge(kind, KIND_TONES[kind]), el("div", "",
		evidence ? stateLink(evidence, {id: `conclusion-${index}`, class: "headline"}, `${headline}.`)
			: el("span", "headline", `${headline}.`),
		path && el("code", "path", path), fleet && el("small", "fix", fleet),
		nextRecording && el("small", "fix", "Record next: ", el("code", "", nextRecording))));
}

/** @param {View[]} views */
export function summaryCard(views) {
	const {overview, conclusions} = data.summary, showsAll = chosen("all-conclusions") || isPrinting();
	const grave = data.trust.caveats.filter(({matters}) => matters);
	return card(data.runs.length > 1 ? `Summary of all ${data.runs.length} runs` : "Summary",
		[conclusions.length > CONCLUSIONS_AT_FIRST && toggle("all-conclusions", `All ${conclusions.length} conclusions`)],
		overview && el("p", "message", overview), caveatList(grave.slice(0, CAVEATS_ABOVE)),
		el("ol", "conclusions", conclusions.slice(0, showsAll ? undefined : CONCLUSIONS_AT_FIRST)
			.map((conclusion, index) => conclusionItem(conclusion, index, views))));
}
