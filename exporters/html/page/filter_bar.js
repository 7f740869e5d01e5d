// The event, threads, CPUs and time range that every view of cost heeds.
import {data, hasTimes, isSpans, threadTitle} from "./data.js";
import {el, freshContext, whenSized} from "./dom.js";
import {binByLane, binCountFor, paintBins, tallestBin} from "./lanes.js";
import {chosen, chosenNumbers, chosenRange, go, toggleNumber} from "./state.js";
import {rangeArea, timeMarks, wholeTime} from "./time_axis.js";
import {contextsOf, currentCost} from "./weights.js";
import {dropDown} from "./widgets.js";
import {amountText, counted} from "./words.js";

const STRIP_HEIGHT = 26;

/** @param {"threads" | "cpus"} key @param {number} id */
export const contextTitle = (key, id) => key === "threads" ? threadTitle(id) : id ? `CPU ${id - 1}` : "CPU unknown";

/** What an event's samples count; a heap's peak and VTune's reports have none. @param {Measure} event @param {number} samples */
export function samplesText(event, samples) {
	const thing = event.unit === "bytes" ? "block" : event.isDerived ? "occurrence" : "sample";
	return event.name === "peak-heap" ? "at the peak" : samples ? counted(samples, thing) : "in all";
}

/** Picks one more, and shows those picked as chips. @param {"threads" | "cpus"} key @param {string} noun
 * @param {Measure} event */
function contextPicker(key, noun, event) {
	const weights = contextsOf(event)[key], ids = chosenNumbers(key);
	const select = el("select", {id: key, "aria-label": noun, onchange: () => toggleNumber(key, Number(select.value))},
		el("option", {value: ""}, ids.length ? `Add a ${noun}` : `All ${counted(weights.size, noun)}`),
		[...weights].filter(([id]) => !ids.includes(id)).map(([id, weight]) =>
			el("option", {value: id}, `${contextTitle(key, id)}: ${amountText(weight, event.unit)}`)));
	return [weights.size > 1 && select, ...ids.map(id =>
		el("button", {class: "chip", title: "Remove", onclick: () => toggleNumber(key, id)}, contextTitle(key, id), " ×"))];
}

function rangeFields() {
	const range = chosenRange("range"), whole = wholeTime();
	function onchange() {
		const ends = fields.map((field, end) => field.value ? Math.round(Number(field.value) * 1e9) : whole[end]);
		go({range: fields.some(field => field.value) && ends[0] < ends[1] && ends.join("_")});
	}
	const fields = ["from", "until"].map((id, end) => el("input", {
		id, type: "number", step: "any", min: 0, "aria-label": `${id}, in seconds`, onchange,
		placeholder: (whole[end] / 1e9).toFixed(3), value: range ? range[end] / 1e9 : "",
	}));
	return el("span", "range-fields", fields[0], "to", fields[1], "s");
}

/** @param {Measure} event */
function activityStrip(event) {
	const canvas = el("canvas", {"aria-label": "Cost over time. Drag to choose a range.", role: "img"});
	whenSized(canvas, () => {
		const lanes = binByLane(event, null, wholeTime(), binCountFor(event));
		paintBins(freshContext(canvas, STRIP_HEIGHT), lanes[0], {
			full: tallestBin(lanes), bottom: STRIP_HEIGHT, height: STRIP_HEIGHT, colour: isSpans(event) ? "asleep" : "busy",
		});
	});
	return el("div", "strip", rangeArea(wholeTime(), [canvas, timeMarks(wholeTime())]));
}

/** @param {boolean} withStrip */
export function filterBar(withStrip) {
	const {event, weight, samples} = currentCost(), cleared = {threads: null, cpus: null, range: null};
	const isFiltered = Object.keys(cleared).some(chosen);
	// Threads and times carry over between the events of one recording only.
	const resets = data.runs.length > 1 || !data.events.every(hasTimes) ? cleared : {};
	return el("section", {class: "card filters", "aria-label": "Filters"}, el("div", "tools",
		dropDown("event", "Event", data.events.map(({name}) => [name, name]), event.name, resets),
		contextPicker("threads", "thread", event), contextPicker("cpus", "CPU", event), hasTimes(event) && rangeFields(),
		isFiltered && el("button", {id: "clear", onclick: () => go(cleared)}, "Clear filters"),
		el("output", {id: "selected"}, el("strong", "", amountText(weight, event.unit)), ` · ${samplesText(event, samples)}`),
	), withStrip && hasTimes(event) && activityStrip(event));
}
