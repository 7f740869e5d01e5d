// Callers and callees from a tool that keeps pairs only. Pairs cannot be joined into stacks, so these trees are one
// level deep, and of physical functions. A sampled pair counts at every level of a recursion.
#pragma once

#include "analysis/cost/tree.h"

struct arc {
	uint32_t caller, callee; // labels
	uint64_t samples, weight;
};

struct call_graph {
	struct labels labels;
	FP_ARRAY(struct arc) arcs; // none if the selection has stacks, or no callers at all
	FP_ARRAY(struct arc) own;  // self cost, by label
	uint64_t weight;
	bool has_calls; // see FP_EVENT_CALLS
};

void call_graph_load(const struct selection *selection, struct call_graph *graph);
void call_graph_deinit(struct call_graph *graph);
// Builds one root for each function that `typed` matches, or for each function with self cost if it is NULL. A root's
// children are its callers or its callees, and its total is its self cost. With calls, its total is its inclusive cost,
// and each row's samples are calls.
void call_graph_tree(const struct call_graph *graph, const char *typed, bool of_callers, struct tree_options options,
					 struct tree *tree);
