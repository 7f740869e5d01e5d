// Shortens the names that are shown together only so far that different ones stay different.
#pragma once

#include <fieldprof/map.h>

enum name_kind {
	NAMES_OF_FUNCTIONS, // they keep the template arguments or parameters that tell them apart
	NAMES_OF_PATHS,     // they keep as many of their last components as it takes
};

// A zeroed one is an empty set of functions.
struct distinct_names {
	enum name_kind kind;
	struct fp_strings whole, shortened;
	FP_ARRAY(uint32_t) shown; // ids in `shortened`, by id in `whole`; empty until the first is asked for
};

// NULL is ignored. All names are added before the first is asked for.
void distinct_names_add(struct distinct_names *names, const char *name);
// The result lives as long as the set. A name that was never added is returned as it is.
const char *distinct_name(struct distinct_names *names, const char *name);
void distinct_names_deinit(struct distinct_names *names);
