// A selection's stacks under their contexts, with each frame labelled by some keys. Nothing is merged by label, so it
// is made in a few passes over arrays; see calltree.h for the merged form.
#pragma once

#include "analysis/label.h"

// Nodes lie in the order of a depth-first walk: a node's children start right after it, each at the `end` of the one
// before. Node 0 is the root, and its children are the contexts (one, if no context key is in use).
struct stack_node {
	uint32_t parent;
	uint32_t end;                      // of its subtree
	uint32_t first_frame, frame_count; // in `label_of_frame`, innermost first; a context has one
	uint64_t self, total;
	uint64_t self_samples, total_samples;
};

struct stack_tree {
	FP_ARRAY(struct stack_node) nodes;
	struct labels labels;
	FP_ARRAY(uint32_t) label_of_frame;
	// For each cost of the selection, the node that it was added to.
	uint32_t *node_of_cost;
};

void stack_tree_build(const struct selection *selection, key_set keys, struct stack_tree *tree);
void stack_tree_deinit(struct stack_tree *tree);
// These return the labels that the tree would give. `depth` is 0 for the location's innermost frame.
struct label label_of_context(const struct selection *selection, const struct cost *cost, key_set keys);
struct label label_of_frame(const struct profile *profile, const struct location *location, uint32_t depth,
							key_set keys);

// Returns an index into `labels`. `depth` is 0 for the node's innermost frame.
static inline uint32_t stack_tree_label(const struct stack_tree *tree, const struct stack_node *node, uint32_t depth)
{
	return tree->label_of_frame.items[node->first_frame + depth];
}
