// How the heap's peak changed between two selections, and at which allocation sites.
#pragma once

#include "analysis/diff/fleet.h"
#include "analysis/diff/sides.h"

// A site is the first function of the user's own on an allocation's stack, past wrappers such as xmalloc.
struct site_change {
	const char *function;  // NULL for bytes that the tool did not break down, or that have no name
	uint64_t bytes[SIDES]; // NOT_MEASURED where the site may be among those
};

struct heap_diff {
	struct fleet fleets[SIDES]; // each bundle with the peak of its largest process
	bool has_profile[SIDES];
	uint64_t peak[SIDES];               // bytes asked for, in the largest process that is no outlier; or NOT_MEASURED
	bool measures_differ;               // such as mapped pages and allocated blocks, so that nothing is comparable
	FP_ARRAY(struct site_change) sites; // the largest growth first, and those that are not comparable last
	struct fp_strings names;
};

// Returns false if either side has no heap profile.
bool heap_diff_compute(const struct selection *const selections[SIDES], struct heap_diff *diff);
void heap_diff_deinit(struct heap_diff *diff);
