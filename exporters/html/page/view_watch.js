// A watch: what keeps growing, and each level of a process or of the system over time.
import {isDark, neutralColour, seriesColour} from "./colours.js";
import {data, unpack} from "./data.js";
import {el, fill, svg, whenSized} from "./dom.js";
import {isRunShown} from "./runs.js";
import {chosen} from "./state.js";
import {hideTooltip, showTooltip} from "./tooltip.js";
import {badge, card, dropDown, emptyNote, stateLink, swatch} from "./widgets.js";
import {amountText, countText} from "./words.js";

const GAUGE_HEIGHT = 150, GAUGE_MARGIN = {left: 66, right: 12, top: 10, bottom: 22}, MOST_PARTS = 6;
/** @type {[name: string, milliseconds: number][]} */
const CLOCK_UNITS = [["days", 864e5], ["h", 36e5], ["min", 6e4], ["s", 1e3]];

/** @param {Gauge} gauge */
const ownerKey = ({run, thread}) => `${run}_${thread}`;

/** @param {Gauge} gauge @param {number} value */
const levelText = ({unit}, value) => unit === "count" ? countText(value) : amountText(value, unit);

/** Gives the time in the unit that suits the chart's whole span. @param {number} time @param {number} span */
function elapsedText(time, span) {
	const [name, size] = CLOCK_UNITS.find(([, milliseconds]) => span >= 2 * milliseconds) ?? ["s", 1e3];
	return `${Number((time / size).toFixed(1))} ${name}`;
}

/** @typedef {{gauge: Gauge, times: Float64Array, values: Float64Array, colour: string}} GaugeLine */

/** The first line is the whole, and is drawn as an area. @param {GaugeLine[]} lines @param {number} width */
function drawGauge(lines, width) {
	const [whole] = lines, start = whole.times[0], end = whole.times[whole.times.length - 1];
	const most = Math.max(1, ...whole.values), {left, right, top, bottom} = GAUGE_MARGIN;
	const x = (/** @type {number} */ time) => left + (width - left - right) * (time - start) / (end - start || 1);
	const y = (/** @type {number} */ value) => GAUGE_HEIGHT - bottom - (GAUGE_HEIGHT - top - bottom) * value / most;
	/** @param {GaugeLine} line */
	const pointsOf = ({times, values}) => [...times].map((time, i) => `${x(time)} ${y(values[i])}`).join("L");
	const drawing = svg("svg", {viewBox: `0 0 ${width} ${GAUGE_HEIGHT}`, "aria-hidden": true},
		[0, Math.round(most / 2), most].flatMap(value => [
			svg("path", {class: "grid", d: `M${left} ${y(value)}H${width - right}`}),
			svg("text", {x: left - 8, y: y(value) + 4, "text-anchor": "end"}, levelText(whole.gauge, value))]),
		["start", "middle", "end"].map((anchor, i) => svg("text", {x: x(start + i * (end - start) / 2), y: GAUGE_HEIGHT - 4,
			"text-anchor": anchor}, elapsedText(start + i * (end - start) / 2, end))),
		svg("path", {class: "whole", fill: whole.colour, d: `M${left} ${y(0)}L${pointsOf(whole)}V${y(0)}z`}),
		lines.slice(1).map(line => svg("path", {class: "part", stroke: line.colour, d: `M${pointsOf(line)}`})));
	return {drawing, x};
}

/** @param {GaugeLine[]} lines */
function gaugeChart(lines) {
	const [{gauge, times, values}] = lines;
	let xOf = (/** @type {number} */ time) => time;
	/** @type {HTMLElement} */
	const chart = el("div", {
		class: "gauge-chart", role: "img", onpointerleave: hideTooltip,
		"aria-label": `${gauge.name}, from ${levelText(gauge, values[0])} to ${levelText(gauge, values[values.length - 1])}`,
		onpointermove(event) {
			const pointer = event.clientX - chart.getBoundingClientRect().left;
			const distance = (/** @type {number} */ time) => Math.abs(xOf(time) - pointer);
			const nearest = times.reduce((best, time) => distance(time) < distance(best) ? time : best);
			showTooltip(event, [el("strong", "", `After ${elapsedText(nearest, nearest)}`), ...lines.map(line => {
				const value = line.values[line.times.findLastIndex(time => time <= nearest)];
				return value !== undefined && el("div", "", `${levelText(gauge, value)} ${line.gauge.name}`);
			})]);
		},
	});
	whenSized(chart, () => {
		const {drawing, x} = drawGauge(lines, chart.clientWidth);
		xOf = x;
		fill(chart, [drawing]);
	});
	return chart;
}

/** @param {Gauge} whole @param {Gauge[]} siblings */
function gaugeCard(whole, siblings) {
	const lineOf = (/** @type {Gauge} */ gauge) => ({gauge, times: unpack(gauge.milliseconds), values: unpack(gauge.values)});
	const parts = siblings.filter(gauge => gauge.whole === whole.name).map(lineOf).filter(({values}) => values.some(Boolean))
		.sort((a, b) => Number(!a.gauge.hourlyRate) - Number(!b.gauge.hourlyRate) || Math.max(...b.values) - Math.max(...a.values))
		.slice(0, MOST_PARTS).map((line, index) => ({...line, colour: seriesColour(index, isDark(), -4)}));
	const title = whole.name[0].toUpperCase() + whole.name.slice(1);
	return card(title, [whole.hourlyRate && badge(`+${whole.hourlyRate} an hour`, "error")],
		parts.length > 0 && el("div", "legend", parts.map(({gauge, colour}) => el("span", "module", swatch(colour), gauge.name))),
		gaugeChart([{...lineOf(whole), colour: neutralColour(isDark())}, ...parts]));
}

/** @param {Watch} watch */
export function watchView({overview, gauges, growing: allGrowing}) {
	const ofRun = gauges.filter(({run}) => isRunShown(run));
	const growing = allGrowing.filter(({gauge}) => isRunShown(gauges[gauge].run));
	if (!ofRun.length)
		return [card("What keeps growing", [], emptyNote("This run is no watch."))];
	const owners = new Map(ofRun.map(gauge =>
		[ownerKey(gauge), data.runs.length > 1 ? `${gauge.owner} · run ${gauge.run}` : gauge.owner]));
	const owner = owners.has(chosen("owner")) ? chosen("owner") : ownerKey(gauges[growing[0]?.gauge] ?? ofRun[0]);
	const shown = gauges.filter(gauge => ownerKey(gauge) === owner);
	return [
		card("What keeps growing", [dropDown("owner", "Process", [...owners], owner)], el("p", "message faint", `${overview}.`),
			growing.map(({gauge, headline, nextRecording}) => el("div", "growing",
				stateLink({owner: ownerKey(gauges[gauge])}, {}, `${headline}.`),
				nextRecording && el("small", "fix faint", "Record next: ", el("code", "", nextRecording))))),
		el("div", "gauges", shown.filter(gauge => !gauge.whole).map(gauge => gaugeCard(gauge, shown))),
	];
}
