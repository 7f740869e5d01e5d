// A heap profile, and one snapshot's allocations.
import {data, nodes, unpack} from "./data.js";
import {el} from "./dom.js";
import {growthCard} from "./growth_table.js";
import {heapChart, heapTimeText, peakOf} from "./heap_chart.js";
import {aggregate} from "./merged_tree.js";
import {chosen} from "./state.js";
import {bottomUp} from "./tree.js";
import {treeTable} from "./tree_table.js";
import {card, dropDown, emptyNote} from "./widgets.js";
import {moduleFlame} from "./view_flame.js";
import {bytesText} from "./words.js";

export const currentHeap = () => data.heaps.find(({run}) => String(run) === chosen("heap")) ?? data.heaps[0];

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
	return [
		moduleFlame(title, byNode, "bytes", el("p", "message faint", parts)),
		card("Allocation sites, and their callers", [], treeTable(bottomUp(aggregate("functions", byNode)), "bytes")),
	];
}

export function heapView() {
	const heap = currentHeap();
	const shown = heap.snapshots.find(({number}) => String(number) === chosen("snapshot")) ?? peakOf(heap);
	return [el("div", "columns", card("Heap over time", [
		data.heaps.length > 1 && dropDown("heap", "Process", data.heaps.map(other =>
			[String(other.run), `Run ${other.run}: ${bytesText(peakOf(other).heap)}`]), String(heap.run), {snapshot: null}),
		dropDown("snapshot", "Snapshot", heap.snapshots.filter(other => other.isDetailed || other === shown).map(other =>
			[String(other.number), `Snapshot ${other.number}: ${bytesText(other.heap)}`]), String(shown.number), {zoom: null}),
	], heapChart(heap, shown),
	el("p", "message faint", "Dots are snapshots with a tree: click one. Between them, the split by site is interpolated.")),
	growthCard(heap)), ...snapshotCards(shown, heap)];
}
