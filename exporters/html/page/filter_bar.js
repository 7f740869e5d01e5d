// The event, threads, CPUs, time range and frames that every view of cost heeds.
import {data, hasTimes, isSpans, threadTitle} from "./data.js";
import {el, fill, freshContext, whenSized} from "./dom.js";
import {frameFilterTools} from "./frame_tools.js";
import {binByLane, binCountFor, paintBins, tallestBin} from "./lanes.js";
import {chosenRun, runsOf, runsTitle} from "./runs.js";
import {chosen, chosenNumbers, chosenRange, go, goOnceLeft, NO_FILTERS, toggleNumber} from "./state.js";
import {rangeArea, timeMarks, wholeTime} from "./time_axis.js";
import {currentCost, shownEvents, weightsOfContexts} from "./weights.js";
import {chip, dropDown} from "./widgets.js";
import {amountText, counted} from "./words.js";

const STRIP_HEIGHT = 26;

/** @param {"threads" | "cpus"} key @param {number} id */
export const contextTitle = (key, id) => key === "threads" ? threadTitle(id) : id ? `CPU ${id - 1}` : "CPU unknown";

/** What an event's samples count; a heap's peak and VTune's reports have none. @param {Measure} event @param {number} samples */
export function samplesText(event, samples) {
	const thing = event.unit === "bytes" ? "block" : event.isDerived ? "occurrence" : "sample";
	return event.name === "peak-heap" ? "at the peak" : samples ? counted(samples, thing) : "in all";
}

/** The list picks one. The timeline picks several, which are then shown as chips.
 * @param {"threads" | "cpus"} key @param {string} noun @param {Measure} event */
function contextPicker(key, noun, event) {
	const weights = weightsOfContexts(event, key), ids = chosenNumbers(key), value = ids.join("_");
	/** @type {[string, string][]} */
	const options = [...new Set([...weights.keys(), ...ids])].map(id =>
		[String(id), `${contextTitle(key, id)}: ${amountText(weights.get(id) ?? 0, event.unit)}`]);
	if (ids.length > 1)
		options.unshift([value, counted(ids.length, noun)]);
	return [
		(weights.size > 1 || ids.length > 0) && dropDown(key, noun, [["", `All ${noun}s`], ...options], value),
		...(ids.length > 1 ? ids : []).map(id => chip(`${key}-${id}`, contextTitle(key, id), () => toggleNumber(key, id))),
	];
}

function onRangeTyped() {
	const whole = wholeTime(), isTyped = rangeInputs.some(field => field.value);
	const ends = rangeInputs.map((field, end) => field.value ? Math.round(Number(field.value) * 1e9) : whole[end]);
	const isValid = !isTyped || ends[0] < ends[1];
	rangeFields.classList.toggle("invalid", !isValid);
	if (isValid)
		goOnceLeft({range: isTyped && ends.join("_")});
}

// The fields, and all that holds them, outlive a redraw, since the reader may be typing in the second by then.
const rangeInputs = ["from", "until"].map(id =>
	el("input", {id, type: "number", step: "any", min: 0, "aria-label": `${id}, in seconds`, onchange: onRangeTyped}));
const rangeFields = el("span", "range-fields", rangeInputs[0], "to", rangeInputs[1], "s",
	el("small", {class: "complaint", role: "alert"}, "Not applied: the range must end after it starts"));
const filterTools = el("div", "tools"), filterSection = el("section", {class: "card filters", "aria-label": "Filters"});
let drawnRange = "";

function updateRangeFields() {
	const range = chosenRange("range"), whole = wholeTime();
	rangeFields.classList.remove("invalid");
	rangeInputs.forEach((field, end) => {
		field.placeholder = (whole[end] / 1e9).toFixed(3);
		if (field !== document.activeElement || (!range && drawnRange))
			field.value = range ? String(range[end] / 1e9) : "";
	});
	drawnRange = chosen("range");
	return rangeFields;
}

/** @param {Measure} event */
function activityStrip(event) {
	const canvas = el("canvas", {"aria-label": "Cost over time. Drag to choose a range.", role: "img"});
	whenSized(canvas, () => {
		const lanes = binByLane(event, null, wholeTime(), binCountFor(event, wholeTime()));
		paintBins(freshContext(canvas, STRIP_HEIGHT), lanes[0], {
			full: tallestBin(lanes), bottom: STRIP_HEIGHT, height: STRIP_HEIGHT, colour: isSpans(event) ? "asleep" : "busy",
		});
	});
	return el("div", "strip", rangeArea(wholeTime(), [canvas, timeMarks(wholeTime())]));
}

/** @param {boolean} withStrip */
export function filterBar(withStrip) {
	const {event, weight, samples} = currentCost(), events = shownEvents();
	// Threads and times carry over between the events of one recording only.
	const isOneRecording = (data.runs.length === 1 || chosenRun()) && events.every(hasTimes);
	/** @type {import("./state.js").Changes} */
	const resets = isOneRecording ? {} : {threads: null, cpus: null, range: null};
	const isOfSomeRuns = !chosenRun() && event.runs.length < data.runs.length;
	fill(filterTools, [
		events.length > 0 && dropDown("event", "Event", events.map(({name}) => [name, name]), event.name, resets),
		...contextPicker("threads", "thread", event), ...contextPicker("cpus", "CPU", event),
		hasTimes(event) && updateRangeFields(), ...frameFilterTools(),
		Object.keys(NO_FILTERS).some(chosen) && el("button", {id: "clear", onclick: () => go(NO_FILTERS)}, "Clear filters"),
		el("output", {id: "selected"}, events.length
			? [el("strong", "", amountText(weight, event.unit)), ` · ${samplesText(event, samples)}`] : "This run has no samples"),
	]);
	fill(filterSection, [filterTools, isOfSomeRuns && el("small", {id: "event-runs"}, runsTitle(runsOf(event.runs))),
		withStrip && hasTimes(event) && activityStrip(event)]);
	return filterSection;
}
