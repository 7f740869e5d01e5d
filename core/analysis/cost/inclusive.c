// Sums the arcs by the labels of their ends.
#include "analysis/cost/inclusive.h"

#include "analysis/cost/stack_tree.h"

void call_sums_add_incoming(struct call_sums *sums, uint64_t calls, uint64_t weight)
{
	sums->calls += calls;
	sums->incoming += weight;
	sums->is_recursive |= !weight;
}

// Nothing calls a thread's first function, so the calls out of a function count too. Within a recursion through other
// functions they would count the inner levels twice.
uint64_t inclusive_cost(uint64_t self, const struct call_sums *sums)
{
	return FP_MAX(sums->incoming, sums->is_recursive && sums->incoming ? self : self + sums->outgoing);
}

struct summing {
	const struct selection *selection;
	key_set keys;
	top_rows *rows;
	struct labels labels; // those of the rows, in their order
	FP_ARRAY(struct call_sums) sums;
};

static uint32_t row_at(struct summing *summing, const struct label *context, const struct location *location,
					   uint32_t depth)
{
	struct label frame = label_of_frame(summing->selection->profile, location, depth, summing->keys);
	struct top_row row = top_row_of(summing->selection, context, &frame);
	uint32_t index = labels_add(&summing->labels, &row.label);
	if (index == summing->rows->count) {
		FP_PUSH(summing->rows, row);
		FP_RESIZE(&summing->sums, summing->rows->count);
	}
	return index;
}

static void take_arc(void *context, const struct arc_row *arc)
{
	struct summing *summing = context;
	if (!(summing->selection->profile->events.items[arc->cost.event].flags & FP_EVENT_CALLS))
		return;
	struct label of_context = label_of_context(summing->selection, &arc->cost, summing->keys);
	uint32_t callee = row_at(summing, &of_context, arc->callee, arc->callee->frame_count - 1), inner = callee;
	for (uint32_t depth = 0; depth < arc->caller->frame_count; depth++) {
		uint32_t caller = row_at(summing, &of_context, arc->caller, depth);
		if (caller != callee && caller != inner)
			summing->sums.items[caller].outgoing += arc->cost.weight;
		inner = caller;
	}
	bool is_of_functions = (summing->keys & KEY_BIT(KEY_FUNCTION)) && !(summing->keys & KEY_BIT(KEY_LINE));
	if (is_of_functions)
		call_sums_add_incoming(&summing->sums.items[callee], arc->cost.samples, inner == callee ? 0 : arc->cost.weight);
}

void top_add_calls(const struct selection *selection, key_set keys, top_rows *rows)
{
	bool has_calls = false;
	for (size_t id = 0; id < selection->profile->events.count; id++)
		has_calls |= selection->has_event[id] && (selection->profile->events.items[id].flags & FP_EVENT_CALLS);
	if (!has_calls || !(keys & ~CONTEXT_KEYS))
		return;
	struct summing summing = {selection, keys, rows};
	FP_EACH (row, rows)
		labels_add(&summing.labels, &row->label);
	FP_RESIZE(&summing.sums, rows->count);
	size_t with_cost = rows->count;
	selection_each_arc(selection, take_arc, &summing);
	if (selection->has_charged_calls)
		rows->count = with_cost;
	for (size_t i = 0; i < rows->count; i++) {
		// Charged costs hold the calls into libraries already.
		if (selection->has_charged_calls)
			summing.sums.items[i].outgoing = 0;
		rows->items[i].total = inclusive_cost(rows->items[i].total, &summing.sums.items[i]);
		rows->items[i].calls = summing.sums.items[i].calls;
	}
	labels_deinit(&summing.labels);
	FP_ARRAY_FREE(&summing.sums);
}
