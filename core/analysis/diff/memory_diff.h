// Compares the findings and the heap peaks of two selections.
#pragma once

#include "analysis/diff/cost_diff.h"
#include "analysis/findings/findings.h"
#include "analysis/heap/heap.h"

// The statuses are declared in the order in which reports list them.
enum diff_status { DIFF_NEW, DIFF_GROWN, DIFF_SHRUNK, DIFF_FIXED, DIFF_REMAINING, DIFF_STATUSES };

// A change covers all findings that have one fingerprint.
struct finding_change {
	enum diff_status status;
	const struct finding *finding; // the new side's, unless it was fixed
	uint64_t bytes[SIDES], count[SIDES], records[SIDES];
	size_t rank;
};

struct findings_diff {
	struct findings sides[SIDES];
	FP_ARRAY(struct finding_change) changes;
	size_t with_status[DIFF_STATUSES];
	size_t bundles[SIDES];
	uint64_t lost_bytes[SIDES]; // this and each change's bytes and count are means per bundle
};

// Returns false if either side was not checked for errors.
bool findings_diff_compute(const struct selection *old, const struct selection *new, struct findings_diff *diff);
void findings_diff_deinit(struct findings_diff *diff);
const char *diff_status_name(enum diff_status status);

// A site is the first function of the user's own on an allocation's stack, past wrappers such as xmalloc.
struct site_change {
	const char *function; // NULL for bytes that the tool did not break down, or that have no name
	uint64_t bytes[SIDES];
};

struct heap_diff {
	uint64_t peak[SIDES];               // bytes asked for, in each side's largest process
	FP_ARRAY(struct site_change) sites; // the largest growth first
	struct fp_strings names;
};

// Returns false if either side has no heap profile.
bool heap_diff_compute(const struct selection *old, const struct selection *new, struct heap_diff *diff);
void heap_diff_deinit(struct heap_diff *diff);
