// Charges each stack to its own frame, and says what the library and kernel code below that frame is doing.
#pragma once

#include "analysis/frames/activity_names.h"
#include "analysis/frames/own_code.h"

struct attribution {
	uint32_t site_stack; // the stack whose location holds the own frame, as own_site chooses it; 0 if there is none
	uint32_t site_depth; // of that frame in the location
	// The well-known function or system call that shows the activity. Without an activity, it is the function that the
	// own frame called. It is NULL if the own frame is the leaf, or if that function has no name.
	const char *callee;
	uint8_t activity;   // enum activity
	uint8_t site_code;  // enum code_kind
	bool is_below_site; // the leaf is not the own frame itself
	bool is_settled;    // a function of the C library was entered, whose inner workings say nothing more
};

// Returns an attribution for each stack of the profile, by id. The caller frees it.
struct attribution *attribute_stacks(const struct profile *profile);
