// A heap profile, and one snapshot's allocations.
import {data, nodes, unpack} from "./data.js";
import {el} from "./dom.js";
import {frameFilterBar} from "./frame_tools.js";
import {growthCard} from "./growth_table.js";
import {heapChart, heapSpan, heapTimeText, wholeHeapTime} from "./heap_chart.js";
import {peakOf} from "./heap_sites.js";
import {aggregate} from "./merged_tree.js";
import {isRunShown, runsOf, runsTitle} from "./runs.js";
import {chosen, go} from "./state.js";
import {bottomUp} from "./tree.js";
import {treeTable} from "./tree_table.js";
import {card, dropDown, emptyNote, notice, notInThisRun} from "./widgets.js";
import {moduleFlame} from "./view_flame.js";
import {bytesText} from "./words.js";

/** The chosen run's, or else the largest. */
export const currentHeap = () => data.heaps.find(({run}) => isRunShown(run));

/** Says whose heap it is, if there is a choice. @param {Heap} heap */
export const heapScope = heap => data.runs.length > 1 && el("p", "message faint", runsTitle(runsOf([heap.run])),
	data.heaps.length > 1 && !chosen("run") && `; the largest of ${data.heaps.length} heaps`);

/** A function's callers and source are shown with the bytes of this run, and never with another event.
 * @param {Heap} heap */
function heapEvent({run}) {
	const event = data.events.find(({unit, runs}) => unit === "bytes" && runs.includes(run));
	return event ? {run: data.runs.length > 1 && run, event: event.name, threads: null, cpus: null, range: null} : null;
}

/** @param {Snapshot} snapshot @param {Heap} heap */
function snapshotCards(snapshot, heap) {
	const byNode = new Float64Array(nodes.count), triples = unpack(snapshot.allocations);
	for (let at = 0; at < triples.length; at += 3)
		byNode[triples[at]] += triples[at + 2];
	const title = `Snapshot ${snapshot.number}${snapshot.isPeak ? ", the peak" : ""}: ${bytesText(snapshot.heap)}`;
	if (!triples.length)
		return [card(title, [], emptyNote("This snapshot has no allocation tree."))];
	const besides = [snapshot.extra && `${bytesText(snapshot.extra)} of overhead`,
		snapshot.stacks && `${bytesText(snapshot.stacks)} of stacks`].filter(Boolean).join(" and ");
	const parts = `After ${heapTimeText(heap, snapshot.time)}.${besides && ` Besides: ${besides}.`}`;
	const where = heapEvent(heap);
	return [
		frameFilterBar(),
		moduleFlame(title, byNode, "bytes", {note: el("p", "message faint", parts), where}),
		card("Allocation sites, and their callers", [],
			!snapshot.isPeak && where &&
				notice(`A function's link leads to its ${where.event} bytes, not to those of this snapshot.`),
			treeTable(bottomUp(aggregate("functions", byNode)), "bytes", where)),
	];
}

export function heapView() {
	const heap = currentHeap();
	if (!heap)
		return [card("Heap over time", [], notInThisRun("This run has no heap profile."))];
	const isZoomed = heapSpan(heap).some((end, i) => end !== wholeHeapTime(heap)[i]);
	const shown = heap.snapshots.find(({number}) => String(number) === chosen("snapshot")) ?? peakOf(heap);
	return [el("div", "columns", card("Heap over time", [
		isZoomed && el("button", {id: "whole", onclick: () => go({span: null, whole: true})}, "Whole run"),
		dropDown("snapshot", "Snapshot", heap.snapshots.filter(other => other.isDetailed || other === shown).map(other =>
			[String(other.number), `Snapshot ${other.number}: ${bytesText(other.heap)}`]), String(shown.number), {zoom: null}),
	], heapScope(heap), heapChart(heap, shown),
	el("p", "message faint", "Dots are snapshots with a tree: click one. Drag to zoom. Each value holds until the next snapshot.")),
	growthCard(heap, heapEvent(heap))), ...snapshotCards(shown, heap)];
}

/** @param {Conclusion} conclusion */
export const heapEvidence = ({kind, run}) =>
	(kind === "heap" || kind === "growth") && data.heaps.some(heap => heap.run === run) && {};
