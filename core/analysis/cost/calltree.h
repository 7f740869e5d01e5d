// A selection's stacks, merged top-down by some keys. Most exports are a walk over one of these.
#pragma once

#include "analysis/label.h"

// Node 0 is the root. Its children are the contexts (one, if no context key is in use); below those come frames.
// A parent's index is lower than its children's, and 0 ends a list.
struct call_node {
	uint32_t parent, first_child, next_sibling;
	uint32_t label;
	bool is_inlined; // wherever it occurred
	uint64_t self, total;
	uint64_t self_samples, total_samples;
};

struct calltree {
	FP_ARRAY(struct call_node) nodes;
	struct labels labels;
	// For each cost of the selection, the node that it was added to.
	uint32_t *node_of_cost;
};

void calltree_build(const struct selection *selection, key_set keys, struct calltree *tree);
void calltree_deinit(struct calltree *tree);

static inline const struct label *calltree_label(const struct calltree *tree, uint32_t node)
{
	return &tree->labels.all.items[tree->nodes.items[node].label];
}

// Puts each node's children in the order of their labels, so that a walk does not depend on the order of import.
void calltree_sort(struct calltree *tree);

// A walk is depth first and does not recurse, since stacks can be very deep. It enters each node but the root, and
// later leaves it.
struct tree_walk {
	const struct calltree *tree;
	uint32_t node;
	uint32_t depth; // 1 for a context
	bool is_leaving;
};

bool tree_walk_next(struct tree_walk *walk);
