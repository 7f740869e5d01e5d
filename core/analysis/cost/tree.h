// Call trees for reading: top-down, bottom-up, and around one function.
#pragma once

#include "analysis/cost/stack_tree.h"

struct tree_options {
	double min_share; // of all the selection's weight; lighter branches are left out
	size_t max_depth; // 0 for any
};

// Rows are in depth-first order, the heaviest branch first.
struct tree_row {
	uint32_t depth;            // 0 for a root
	const struct label *label; // in the stack tree
	bool is_inlined;
	// Top-down, `total` is the weight in and below this frame and `self` the weight in it alone. Bottom-up, `total` is
	// the weight that arrived through this caller, and only a root has `self`.
	uint64_t total, self, samples;
};

struct tree {
	FP_ARRAY(struct tree_row) rows;
	size_t branches_left_out;
};

// `stacks` must have no context key.
void tree_top_down(const struct stack_tree *stacks, struct tree_options options, struct tree *tree);
void tree_bottom_up(const struct stack_tree *stacks, struct tree_options options, struct tree *tree);
// Builds the callers and callees of each function that `typed` matches. Recursion counts once, at the outermost call.
// Fails with a suggestion if there is no such function.
struct fp_error *tree_around(const struct stack_tree *stacks, const char *typed, struct tree_options options,
							 struct tree *callers, struct tree *callees);
void tree_deinit(struct tree *tree);
// Returns the error for a name that none of `labels` has, with a suggestion.
struct fp_error *no_such_function(const struct labels *labels, const char *typed);
