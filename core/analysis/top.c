#include "analysis/top.h"

#include "analysis/calltree.h"

static int compare_rows(const void *left, const void *right, void *context)
{
	const struct top_row *a = left, *b = right;
	bool by_total = *(const bool *)context;
	int order = FP_COMPARE(a->event_number, b->event_number);
	if (!order && by_total)
		order = FP_COMPARE(b->total, a->total);
	if (!order)
		order = FP_COMPARE(b->self, a->self);
	if (!order)
		order = FP_COMPARE(b->total, a->total);
	return order ? order : label_compare(&a->label, &b->label);
}

static struct top_row new_row(const struct selection *selection, const struct label *context, const struct label *frame)
{
	struct top_row row = {.label = *frame};
	for (enum key key = 0; KEY_BIT(key) & CONTEXT_KEYS; key++)
		row.label.values[key] = context->values[key];
	while (row.event_number + 1 < selection->events.count && context->values[KEY_EVENT].text &&
		   selection->events.items[row.event_number] != context->values[KEY_EVENT].text)
		row.event_number++;
	return row;
}

// For one label, within the context being walked.
struct tally {
	uint32_t context, row, on_stack;
};

void top_compute(const struct selection *selection, key_set keys, bool by_total, top_rows *rows)
{
	FP_AUTO(calltree_deinit) struct calltree tree;
	calltree_build(selection, keys, &tree);
	FP_AUTO_FREE struct tally *tallies = fp_alloc(tree.labels.all.count, sizeof(*tallies));
	uint32_t context = 0;
	for (struct tree_walk walk = {.tree = &tree}; tree_walk_next(&walk);) {
		const struct call_node *node = &tree.nodes.items[walk.node];
		struct tally *tally = &tallies[node->label];
		context = walk.depth == 1 ? walk.node : context;
		if ((walk.depth == 1 && (keys & ~CONTEXT_KEYS)) ||
			(calltree_label(&tree, walk.node)->is_cut_mark && !node->self_samples))
			continue;
		if (walk.is_leaving) {
			tally->on_stack--;
			continue;
		}
		if (tally->context != context) {
			*tally = (struct tally){context, (uint32_t)rows->count, 0};
			FP_PUSH(rows, new_row(selection, calltree_label(&tree, context), calltree_label(&tree, walk.node)));
		}
		struct top_row *row = &rows->items[tally->row];
		row->samples += node->self_samples;
		row->self += node->self;
		row->total += tally->on_stack++ ? 0 : node->total;
	}

	FP_AUTO_FREE uint64_t *of_event = fp_alloc(selection->events.count, sizeof(uint64_t));
	FP_EACH (row, rows)
		of_event[row->event_number] += row->self;
	FP_EACH (row, rows)
		row->of_event = of_event[row->event_number];
	if (rows->count)
		qsort_r(rows->items, rows->count, sizeof(*rows->items), compare_rows, &by_total);
}
