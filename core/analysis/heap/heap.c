// Loads heap snapshots, and builds the allocation tree of one.
#include "analysis/heap/heap.h"

#include "base/format.h"

static int compare_runs(const void *left, const void *right)
{
	const struct heap_run *a = left, *b = right;
	return a->largest != b->largest ? FP_COMPARE(b->largest, a->largest) : FP_COMPARE(a->run, b->run);
}

void heap_list_runs(const struct selection *selection, heap_runs *runs)
{
	const struct profile *profile = selection->profile;
	FP_AUTO_FREE struct heap_run *by_id = read_heap_runs(profile);
	// A profile that ends before its first snapshot has only its event.
	FP_EACH (event, &profile->events)
		if (text_equal(event->name, FP_EVENT_PEAK_HEAP) || text_equal(event->name, FP_EVENT_LIVE_HEAP))
			by_id[event->run].run = event->run;
	for (const struct heap_run *run = by_id; run < by_id + profile->runs.count; run++)
		if (run->run && selection->has_run[run->run] && selection->has_thread[run->thread])
			FP_PUSH(runs, *run);
	FP_SORT(runs, compare_runs);
}

void heap_load(const struct profile *profile, uint32_t run, struct heap *heap)
{
	*heap = (struct heap){profile, run, facts_get(&profile->runs.items[run].facts, "time_unit")};
	read_heap_snapshots(profile, run, &heap->snapshots);
	FP_EACH (snapshot, &heap->snapshots) {
		if (snapshot->is_peak)
			heap->peak = snapshot;
		if (!heap->largest || snapshot_total(snapshot) > snapshot_total(heap->largest))
			heap->largest = snapshot;
	}
	if (heap->peak && heap->largest && snapshot_total(heap->peak) == snapshot_total(heap->largest))
		heap->largest = heap->peak;
}

void heap_deinit(struct heap *heap)
{
	FP_EACH (snapshot, &heap->snapshots)
		FP_ARRAY_FREE(&snapshot->allocations);
	FP_ARRAY_FREE(&heap->snapshots);
}

const struct heap_snapshot *heap_main_snapshot(const struct heap *heap)
{
	const struct heap_snapshot *best = NULL;
	FP_EACH (snapshot, &heap->snapshots)
		if (snapshot->is_detailed && (!best || snapshot_total(snapshot) > snapshot_total(best)))
			best = snapshot;
	return heap->peak ? heap->peak : best ? best : heap->largest;
}

char *heap_time_text(const char *time_unit, uint64_t time)
{
	if (text_equal(time_unit, "ms"))
		return fp_strdup(format_duration((double)time / 1000).text);
	if (text_equal(time_unit, "B"))
		return fp_format("%s allocated and freed", format_amount(time, FP_UNIT_BYTES).text);
	return fp_format("%s %s", format_amount(time, FP_UNIT_COUNT).text,
					 !time_unit || strcmp(time_unit, "i") == 0 ? "instructions" : time_unit);
}

// Index 0 is the root, and ends a list.
struct linked_node {
	struct heap_node node;
	uint32_t first_child, next_sibling;
};

struct growing_tree {
	FP_ARRAY(struct linked_node) nodes;
	struct fp_map keys, children;
};

static uint32_t key_number(struct growing_tree *tree, uint64_t key, uint32_t subkey)
{
	uint32_t *number = fp_map_at(&tree->keys, key, subkey);
	return *number = *number ? *number : (uint32_t)tree->keys.count;
}

// Calls from one source line are one node; without a line, each address is its own.
static uint32_t child_for(struct growing_tree *tree, uint32_t parent, const struct stack_frame *frame)
{
	uint32_t key = key_number(tree, (uintptr_t)frame->function,
							  key_number(tree, (uintptr_t)frame->file, frame->module_id << 1 | frame->is_inlined));
	uint32_t *child =
		fp_map_at(&tree->children, frame->line ? frame->line : frame->address, key_number(tree, parent, key));
	if (!*child) {
		struct linked_node *above = &tree->nodes.items[parent];
		struct linked_node node = {{above->node.depth + 1, 0, *frame}, 0, above->first_child};
		above->first_child = *child = (uint32_t)tree->nodes.count;
		FP_PUSH(&tree->nodes, node);
	}
	return *child;
}

// Sorts the lightest first, and among equals the latest, because the walk takes nodes from the end.
static int compare_pending(const void *left, const void *right)
{
	const struct linked_node *a = *(const struct linked_node *const *)left,
							 *b = *(const struct linked_node *const *)right;
	return a->node.bytes != b->node.bytes ? FP_COMPARE(a->node.bytes, b->node.bytes) : FP_COMPARE(b, a);
}

static void flatten(const struct growing_tree *grown, heap_tree *tree)
{
	FP_AUTO_ARRAY(const struct linked_node *) pending = {0};
	FP_PUSH(&pending, (const struct linked_node *)grown->nodes.items);
	while (pending.count) {
		const struct linked_node *next = pending.items[--pending.count];
		size_t first = pending.count;
		FP_PUSH(tree, next->node);
		for (uint32_t child = next->first_child; child; child = grown->nodes.items[child].next_sibling)
			FP_PUSH(&pending, (const struct linked_node *)&grown->nodes.items[child]);
		qsort(pending.items + first, pending.count - first, sizeof(*pending.items), compare_pending);
	}
}

static void build(const struct heap *heap, const struct heap_snapshot *snapshot, bool from_own_site, heap_tree *tree)
{
	if (!snapshot->is_detailed)
		return;
	FP_AUTO_FREE stack_frames frames = {0};
	struct growing_tree grown = {0};
	FP_PUSH(&grown.nodes, (struct linked_node){0});
	FP_EACH (allocation, &snapshot->allocations) {
		uint32_t node = 0;
		if (stack_is_dropped(heap->profile, allocation->stack))
			continue;
		grown.nodes.items[0].node.bytes += allocation->bytes;
		stack_expand(heap->profile, allocation->stack, &frames);
		const struct stack_frame *site = from_own_site ? allocation_site(&frames) : NULL;
		FP_EACH (frame, &frames) {
			if (site && frame < site)
				continue;
			node = child_for(&grown, node, frame);
			grown.nodes.items[node].node.bytes += allocation->bytes;
		}
	}
	flatten(&grown, tree);
	FP_ARRAY_FREE(&grown.nodes);
	fp_map_deinit(&grown.keys);
	fp_map_deinit(&grown.children);
}

void heap_tree_build(const struct heap *heap, const struct heap_snapshot *snapshot, heap_tree *tree)
{
	build(heap, snapshot, false, tree);
}

void heap_tree_of_own_sites(const struct heap *heap, const struct heap_snapshot *snapshot, heap_tree *tree)
{
	build(heap, snapshot, true, tree);
}
