// A heap profile: its peak, its snapshots, and one snapshot's allocation tree.
#include "common/views/view_heap.h"

#include "common/finding_text.h"
#include "common/views/heap_chart.h"
#include "common/views/view_growth.h"
#include "common/wording.h"

#define OTHER_RUNS_LISTED 10

#define bytes_text(bytes) format_amount((bytes), FP_UNIT_BYTES).text

static bool counts_pages(const struct heap *heap)
{
	return text_equal(facts_get(&heap->profile->runs.items[heap->run].facts, "heap_kind"), "pages");
}

static const char *snapshot_text(struct document *document, const struct heap *heap,
								 const struct heap_snapshot *snapshot)
{
	const char *parts =
		document_text(document, "%s %s", bytes_text(snapshot->heap), counts_pages(heap) ? "of mapped pages" : "heap");
	if (snapshot->extra)
		parts = document_text(document, "%s + %s overhead", parts, bytes_text(snapshot->extra));
	if (snapshot->stacks)
		parts = document_text(document, "%s + %s stacks", parts, bytes_text(snapshot->stacks));
	return document_text(document, "%s in snapshot %u, after %s", parts, snapshot->number,
						 document_keep(document, heap_time_text(heap->time_unit, snapshot->time)));
}

static const char *summary_of(struct document *document, const struct heap *heap)
{
	if (!heap->largest)
		return "No snapshots";
	const char *largest = snapshot_text(document, heap, heap->largest);
	if (!heap->peak)
		return document_text(document, "No peak is marked. Largest: %s", largest);
	if (heap->peak == heap->largest)
		return document_text(document, "Peak: %s", largest);
	return document_text(document, "Marked peak: %s. Largest: %s", snapshot_text(document, heap, heap->peak), largest);
}

static void add_snapshots(struct document *document, const struct heap *heap, bool is_for_people)
{
	struct table *table = document_add_table(document, "snapshots", NULL, LAYOUT_GRID);
	table->audience = is_for_people ? FOR_ALL : FOR_SCRIPTS;
	TABLE_ADD_KEYS(table, FOR_ALL, "snapshot", "time", "heap", "extra", "stacks", "detailed");
	FP_EACH (snapshot, &heap->snapshots) {
		table_add(table, cell_number(snapshot->number));
		table_add(table, cell_count(snapshot->time));
		table_add(table, cell_amount(snapshot->heap, FP_UNIT_BYTES));
		table_add(table, cell_amount(snapshot->extra, FP_UNIT_BYTES));
		table_add(table, cell_amount(snapshot->stacks, FP_UNIT_BYTES));
		table_add(table, cell_flag(snapshot->is_detailed));
	}
}

static void add_tree_for_scripts(struct document *document, const heap_tree *tree)
{
	struct table *table = document_add_table(document, "tree", NULL, LAYOUT_TREE);
	table->audience = FOR_SCRIPTS;
	TABLE_ADD_KEYS(table, FOR_SCRIPTS, "bytes", "function", "file", "line", "module", "inlined", "inferred");
	FP_EACH (node, tree) {
		FP_PUSH(&table->depths, node->depth);
		table_add(table, cell_count(node->bytes));
		table_add(table, cell_function(node->frame.function));
		table_add(table, cell_path(node->frame.file));
		table_add(table, node->frame.line ? cell_number(node->frame.line) : cell_null);
		table_add(table, cell_path(node->frame.module));
		table_add(table, cell_flag(node->frame.is_inlined));
		table_add(table, cell_flag(node->frame.is_inferred));
	}
	document_add_field(document, "tree", cell_table(table));
}

static const char *no_tree_text(struct document *document, const struct heap *heap, const struct heap_snapshot *shown)
{
	const struct heap_snapshot *nearest = NULL;
	FP_EACH (snapshot, &heap->snapshots)
		if (snapshot->is_detailed && (!nearest || labs(snapshot - shown) < labs(nearest - shown)))
			nearest = snapshot;
	return nearest ? document_text(document, "Snapshot %u has no tree; the nearest that has one is --snapshot %u",
								   shown->number, nearest->number)
				   : "No snapshot has a tree";
}

static void add_tree_for_people(struct document *document, const struct heap *heap, const heap_tree *tree,
								struct heap_view view)
{
	const char *title =
		document_text(document, "Where the %s of snapshot %u were allocated%s, and under each place its callers",
					  bytes_text(view.shown->heap), view.shown->number, view.is_unfolded ? "" : " in own code");
	struct table *table = document_add_table(document, NULL, tree->count ? title : NULL, LAYOUT_TREE);
	size_t left_out = 0;
	table->audience = FOR_PEOPLE;
	table->tree_column = 2;
	TABLE_ADD_KEYS(table, FOR_PEOPLE, "share", "bytes", "function", "where");
	for (size_t i = 1; i < tree->count; i++) {
		const struct heap_node *node = &tree->items[i];
		struct cell share = cell_share(node->bytes, tree->items[0].bytes);
		if (share.real < view.min_share) {
			left_out++;
			continue;
		}
		FP_AUTO_FREE char *function = frame_function_text(&node->frame, false);
		FP_AUTO_FREE char *place = frame_place_text(&node->frame, false);
		struct cell name = cell_function(fp_intern(&document->strings, function));
		name.remark = node->frame.is_inlined ? "(inlined)" : NULL;
		FP_PUSH(&table->depths, node->depth - 1);
		table_add(table, share);
		table_add(table, cell_amount(node->bytes, FP_UNIT_BYTES));
		table_add(table, name);
		table_add(table,
				  node->frame.file || node->frame.module ? cell_path(fp_intern(&document->strings, place)) : cell_null);
	}
	if (!tree->count)
		table->footnote = no_tree_text(document, heap, view.shown);
	else
		table_note_left_out(document, table, left_out, "lighter frames", "--min 0 shows all");
}

static void add_runs(struct document *document, const struct heap *heap, const heap_runs *runs)
{
	const char *title = document_text(
		document, "This is run %u, the largest of %zu heap profiles; --run N shows another", heap->run, runs->count);
	struct table *table = document_add_table(document, NULL, title, LAYOUT_GRID);
	table->audience = FOR_PEOPLE;
	TABLE_ADD_KEYS(table, FOR_PEOPLE, "run", "largest", "pid", "board", "command");
	for (size_t i = 0; i < FP_MIN(runs->count, OTHER_RUNS_LISTED); i++) {
		const struct run *run = &heap->profile->runs.items[runs->items[i].run];
		const struct thread *thread = &heap->profile->threads.items[runs->items[i].thread];
		table_add(table, cell_number(runs->items[i].run));
		table_add(table, cell_amount(runs->items[i].largest, FP_UNIT_BYTES));
		table_add(table, thread->pid < 0 ? cell_null : cell_number(thread->pid));
		table_add(table, cell_text(run->board));
		table_add(table, cell_text(thread->process));
	}
}

static struct cell number_of(const struct heap_snapshot *snapshot)
{
	return snapshot ? cell_number(snapshot->number) : cell_null;
}

void view_heap(struct document *document, const struct heap *heap, const heap_runs *runs, struct heap_view view)
{
	FP_AUTO_FREE heap_tree tree = {0};
	if (view.shown)
		heap_tree_build(heap, view.shown, &tree);
	document->subtitle = summary_of(document, heap);
	document_add_field(document, "run", cell_number(heap->run));
	document_add_field(document, "heap_runs", cell_count(runs->count));
	document_add_field(document, "time_unit", cell_text(heap->time_unit));
	document_add_field(document, "peak", number_of(heap->peak));
	document_add_field(document, "largest", number_of(heap->largest));
	document_add_field(document, "snapshot", number_of(view.shown));
	bool shows_tree = view.shown && !view.growth && !view.before;
	if (view.before)
		view_snapshot_changes(document, heap, view.before, view.shown, view.min_share);
	if (view.growth) {
		document->subtitle = growth_verdict(document, view.growth, runs);
		view_growth(document, heap->profile, view.growth, runs);
	}
	if (runs->count > 1)
		add_runs(document, heap, runs);
	view_heap_chart(document, heap, shows_tree ? view.shown : NULL, view.width);
	add_snapshots(document, heap, view.lists_snapshots);
	add_tree_for_scripts(document, &tree);
	if (!shows_tree)
		return;
	tree.count = 0;
	(view.is_unfolded ? heap_tree_build : heap_tree_of_own_sites)(heap, view.shown, &tree);
	add_tree_for_people(document, heap, &tree, view);
}
