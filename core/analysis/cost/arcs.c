// Loads caller and callee pairs, and builds one-level trees from them.
#include "analysis/cost/arcs.h"

#include "analysis/cost/inclusive.h"
#include "analysis/frames/names.h"

struct loader {
	const struct selection *selection;
	struct call_graph *graph;
	struct fp_map arc_by_ends;
};

static uint32_t function_at(const struct loader *loader, const struct location *location)
{
	const struct profile *profile = loader->selection->profile;
	struct label label = {.range = physical_frame(profile, location)->range};
	label.values[KEY_MODULE].text = profile->modules.items[location->module].path;
	label.values[KEY_FUNCTION].text = physical_frame(profile, location)->function;
	uint32_t id = labels_add(&loader->graph->labels, &label);
	if (id == loader->graph->own.count)
		FP_PUSH(&loader->graph->own, (struct arc){id, id, 0, 0});
	return id;
}

static void take_arc(void *context, const struct arc_row *arc)
{
	struct loader *loader = context;
	uint32_t caller = function_at(loader, arc->caller), callee = function_at(loader, arc->callee);
	uint32_t *number = fp_map_at(&loader->arc_by_ends, caller, callee);
	if (!*number) {
		FP_PUSH(&loader->graph->arcs, (struct arc){caller, callee, 0, 0});
		*number = (uint32_t)loader->graph->arcs.count;
	}
	loader->graph->arcs.items[*number - 1].samples += arc->cost.samples;
	loader->graph->arcs.items[*number - 1].weight += arc->cost.weight;
}

void call_graph_load(const struct selection *selection, struct call_graph *graph)
{
	struct loader loader = {selection, graph};
	*graph = (struct call_graph){.weight = selection->weight, .has_calls = selection->flags & FP_EVENT_CALLS};
	selection_each_arc(selection, take_arc, &loader);
	fp_map_deinit(&loader.arc_by_ends);
	for (size_t i = 0; graph->arcs.count && i < selection->costs.count; i++) {
		const struct cost *cost = &selection->costs.items[i];
		uint32_t function = function_at(&loader, leaf_of(selection->profile, cost->stack));
		graph->own.items[function].samples += cost->samples;
		graph->own.items[function].weight += cost->weight;
	}
}

void call_graph_deinit(struct call_graph *graph)
{
	labels_deinit(&graph->labels);
	FP_ARRAY_FREE(&graph->arcs);
	FP_ARRAY_FREE(&graph->own);
}

// A row, with the root that it stands under.
struct rooted_row {
	struct tree_row root, row;
};

static int compare_heaviest_first(const struct tree_row *a, const struct tree_row *b)
{
	return a->total != b->total ? FP_COMPARE(b->total, a->total) : label_compare(a->label, b->label);
}

static int compare_rooted(const void *left, const void *right)
{
	const struct rooted_row *a = left, *b = right;
	if (a->root.label != b->root.label)
		return compare_heaviest_first(&a->root, &b->root);
	return a->row.depth != b->row.depth ? FP_COMPARE(a->row.depth, b->row.depth)
										: compare_heaviest_first(&a->row, &b->row);
}

static struct call_sums *sum_calls(const struct call_graph *graph)
{
	struct call_sums *sums = fp_alloc(graph->own.count, sizeof(*sums));
	FP_EACH (arc, &graph->arcs) {
		uint64_t weight = arc->caller == arc->callee ? 0 : arc->weight;
		call_sums_add_incoming(&sums[arc->callee], arc->samples, weight);
		sums[arc->caller].outgoing += weight;
	}
	return sums;
}

void call_graph_tree(const struct call_graph *graph, const char *typed, bool of_callers, struct tree_options options,
					 struct tree *tree)
{
	const struct label *labels = graph->labels.all.items;
	double least = typed ? 0 : options.min_share * (double)graph->weight;
	FP_AUTO_ARRAY(struct rooted_row) rows = {0};
	FP_AUTO_FREE struct tree_row *roots = fp_alloc(graph->own.count, sizeof(*roots));
	FP_AUTO_FREE struct call_sums *sums = sum_calls(graph);
	FP_EACH (own, &graph->own) {
		const char *function = label_function(&labels[own->callee]);
		struct tree_row root = {0, &labels[own->callee], false, own->weight, own->weight, own->samples};
		if (graph->has_calls) {
			root.total = inclusive_cost(own->weight, &sums[own->callee]);
			root.samples = sums[own->callee].calls;
		}
		if (typed ? !function || !name_matches(typed, function) : !root.samples && !root.total)
			continue;
		if ((double)root.total < least) {
			tree->branches_left_out++;
			continue;
		}
		roots[own->callee] = root;
		FP_PUSH(&rows, (struct rooted_row){roots[own->callee], roots[own->callee]});
	}
	FP_EACH (arc, &graph->arcs) {
		const struct tree_row *root = &roots[of_callers ? arc->callee : arc->caller];
		if (root->label && graph->has_calls && (double)arc->weight < least)
			tree->branches_left_out++;
		else if (root->label && options.max_depth != 1)
			FP_PUSH(&rows, (struct rooted_row){*root,
											   {1, &labels[of_callers ? arc->caller : arc->callee], false, arc->weight,
												0, arc->samples}});
	}
	FP_SORT(&rows, compare_rooted);
	FP_EACH (rooted, &rows)
		FP_PUSH(&tree->rows, rooted->row);
}
