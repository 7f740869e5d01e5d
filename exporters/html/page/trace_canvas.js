// Draws the tracks of a scheduling trace.
import {INK, isDark, neutralColour, seriesColour, themeColour} from "./colours.js";
import {fitted, freshContext} from "./dom.js";
import {firstEndingAfter, kindOf, SPAN, SPAN_KINDS} from "./trace_tracks.js";

export const TRACE_LANE = 17, TRACK_GAP = 7;
const NARROWEST_LABEL = 28;

/**
 * @typedef {import("./trace_tracks.js").Track} TraceTrack
 * @typedef {{trace: Trace, spans: import("./trace_tracks.js").Spans, tracks: TraceTrack[], range: Pair, binWidth: number,
 *     stall?: Stall, picked?: number}} TraceScene
 */

/** @param {number} kind of a state or an interrupt */
export function stateColour(kind) {
	return kind === SPAN.sleeping ? neutralColour(isDark()) : ["#6cc98f", "#f3b14e", "", "#f07f7f", "#c39bf0"][kind];
}

/** Blues, which no state has. @param {number} label */
const sliceColour = label => `hsl(${190 + label * 17 % 45} 75% ${70 + label * 5 % 14}%)`;

/** @param {TraceTrack} track */
export const trackHeight = track => track.lanes.length * TRACE_LANE + TRACK_GAP;

/** A CPU's track names the threads that ran. @param {TraceScene} scene @param {TraceTrack} track @param {number} span */
function spanLabel({trace, spans}, track, span) {
	const kind = kindOf(spans, span);
	if (kind >= SPAN.interrupt)
		return trace.labels[spans.names[span]];
	return track.thread ? SPAN_KINDS[kind] : trace.threads[spans.threads[span]].name;
}

/** Of the spans within one pixel, the first is drawn, and a sleep gives way to any other.
 * @param {CanvasRenderingContext2D} context @param {TraceScene} scene @param {TraceTrack} track @param {number[]} lane
 * @param {number} top */
function paintTraceLane(context, scene, track, lane, top) {
	const {spans, range: [from, until]} = scene, width = context.canvas.clientWidth, scale = width / (until - from);
	const dark = isDark(), colours = [0, 1, 2, 3, 4].map(stateColour);
	for (let i = firstEndingAfter(spans, lane, from), drawnTo = -1; i < lane.length && spans.starts[lane[i]] <= until; i++) {
		const span = lane[i], kind = kindOf(spans, span);
		const left = Math.max(0, (spans.starts[span] - from) * scale), right = Math.min(width, (spans.ends[span] - from) * scale);
		if (right <= drawnTo && kind !== SPAN.async && span !== scene.picked)
			continue;
		const x = kind === SPAN.sleeping ? Math.max(left, drawnTo) : left, length = Math.max(1, right - x);
		drawnTo = kind === SPAN.sleeping ? drawnTo : x + length;
		context.fillStyle = kind > SPAN.interrupt ? sliceColour(spans.names[span])
			: track.thread || kind === SPAN.interrupt ? colours[kind] : seriesColour(spans.threads[span], dark);
		context.fillRect(x, top, length, TRACE_LANE - 1);
		if (length >= NARROWEST_LABEL) {
			context.fillStyle = INK;
			context.fillText(fitted(context, spanLabel(scene, track, span), length - 6), x + 3, top + TRACE_LANE / 2);
		}
		if (span === scene.picked)
			context.strokeRect(x, top, length, TRACE_LANE - 1);
	}
}

/** @param {CanvasRenderingContext2D} context @param {TraceScene} scene @param {Float64Array} bins @param {number} top */
function paintBusyBins(context, {range: [from, until], binWidth}, bins, top) {
	const scale = context.canvas.clientWidth / (until - from);
	context.fillStyle = stateColour(SPAN.running);
	for (let bin = Math.floor(from / binWidth); bin < bins.length && bin * binWidth < until; bin++) {
		const height = bins[bin] && Math.max(1, (TRACE_LANE - 1) * bins[bin] / 100);
		context.fillRect((bin * binWidth - from) * scale, top + TRACE_LANE - 1 - height, binWidth * scale + 0.5, height);
	}
}

/** @param {HTMLCanvasElement} canvas @param {TraceScene} scene */
export function paintTrace(canvas, scene) {
	const height = scene.tracks.reduce((sum, track) => sum + trackHeight(track), 0), context = freshContext(canvas, height);
	const [from, until] = scene.range, scale = canvas.clientWidth / (until - from);
	context.strokeStyle = themeColour("ink");
	context.lineWidth = 2;
	let top = 0;
	for (const track of scene.tracks) {
		if (track.bins)
			paintBusyBins(context, scene, track.bins, top);
		track.lanes.forEach((lane, number) => paintTraceLane(context, scene, track, lane, top + number * TRACE_LANE));
		top += trackHeight(track);
	}
	context.fillStyle = themeColour("error");
	for (const edge of scene.stall ? [scene.stall.start, scene.stall.end] : [])
		context.fillRect((edge - from) * scale - 0.5, 0, 1, height);
}
