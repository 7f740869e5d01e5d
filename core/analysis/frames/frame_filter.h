// The frame filters. They are one pass over a profile's stacks, so every analysis and export obeys them.
#pragma once

#include "index/read/profile.h"

// The frame that stands for a stack whose frames are all hidden, so that its cost still counts.
#define NO_OWN_FRAME "[no own frame]"
#define HIDDEN_FRAMES "[hidden]"

enum fold {
	FOLD_RECURSION = 1, // a repeat of one function, or of one cycle of functions, counts once
	FOLD_START_UP = 2,  // the runtime's frames above the outermost own frame go
	FOLD_KERNEL = 4,    // each entry into the kernel is one frame: its system call, fault or interrupt
};

// The globs match functions and modules.
struct frame_filter {
	string_list focus, ignore; // keep only, or drop, the stacks that pass through a match
	string_list hide;
	bool is_own_code_only;
	// Each own function, inlined or not, becomes a physical frame that bears the cost below it, as in a summary. A
	// stack without one keeps its leaf.
	bool is_by_own_function;
	const struct fp_strings *hidden_functions; // are hidden too, by their whole names; may be NULL
	unsigned folds;                            // of enum fold
};

struct filter_outcome {
	unsigned folds;        // those that changed some stack
	const char *unmatched; // a glob that matched no frame, or NULL
};

// Returns whether the filter could change or drop any stack.
bool frame_filter_is_active(const struct frame_filter *filter);
// Adds the filtered stacks to the profile, and makes `map`, which the caller owns, lead from the recorded ones to them.
struct filter_outcome frame_filter_apply(struct profile *profile, const struct frame_filter *filter,
										 struct stack_map *map);
