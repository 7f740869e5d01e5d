// Computes a flat profile in one pass over the stack tree. A label's total takes in a subtree only if no enclosing node
// had the same label, so recursion counts once.
#include "analysis/cost/top.h"

#include "analysis/cost/inclusive.h"
#include "analysis/cost/stack_tree.h"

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

// A tally tracks one label within the context that is being walked.
struct tally {
	uint32_t context, row;
	uint32_t counted_until; // the end of the last subtree that its total took in
};

void top_compute(const struct selection *selection, key_set keys, bool by_total, top_rows *rows)
{
	FP_AUTO(stack_tree_deinit) struct stack_tree tree;
	stack_tree_build(selection, keys, &tree);
	const struct label *labels = tree.labels.all.items;
	FP_AUTO_FREE struct tally *tallies = fp_alloc(tree.labels.all.count, sizeof(*tallies));
	for (uint32_t at = 1, context = 0; at < tree.nodes.count; at++) {
		const struct stack_node *node = &tree.nodes.items[at];
		context = node->parent ? context : at;
		if ((!node->parent && (keys & ~CONTEXT_KEYS)) ||
			(!node->self_samples && labels[stack_tree_label(&tree, node, 0)].is_truncation_mark))
			continue;
		for (uint32_t depth = 0; depth < node->frame_count; depth++) {
			uint32_t label = stack_tree_label(&tree, node, depth);
			struct tally *tally = &tallies[label];
			if (tally->context != context) {
				*tally = (struct tally){context, (uint32_t)rows->count, 0};
				FP_PUSH(rows, top_row_of(selection, &labels[stack_tree_label(&tree, &tree.nodes.items[context], 0)],
										 &labels[label]));
			}
			struct top_row *row = &rows->items[tally->row];
			const char *host = label_function(&labels[stack_tree_label(&tree, node, node->frame_count - 1)]);
			bool is_first = !tally->counted_until, is_inlined = depth + 1 < node->frame_count;
			row->is_inlined = is_inlined && (is_first || row->is_inlined);
			row->host = row->is_inlined && (is_first || row->host == host) ? host : NULL;
			if (!depth) {
				row->samples += node->self_samples;
				row->self += node->self;
			}
			if (at >= tally->counted_until) {
				row->total += node->total;
				tally->counted_until = node->end;
			}
		}
	}
	top_add_calls(selection, keys, rows);

	FP_AUTO_FREE uint64_t *of_event = fp_alloc(selection->events.count, sizeof(uint64_t));
	FP_EACH (row, rows)
		of_event[row->event_number] += row->self;
	FP_EACH (row, rows) {
		row->of_event = of_event[row->event_number];
		// Calls that leave a file or module and come back into it count twice.
		row->total = FP_MIN(row->total, row->of_event);
	}
	if (rows->count)
		qsort_r(rows->items, rows->count, sizeof(*rows->items), compare_rows, &by_total);
}
