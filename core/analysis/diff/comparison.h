// Compares everything that two selections have in common, and checks the gates that a build must pass.
#pragma once

#include "analysis/diff/cost_diff.h"
#include "analysis/diff/crashes_diff.h"
#include "analysis/diff/findings_diff.h"
#include "analysis/diff/heap_diff.h"
#include "analysis/diff/own_diff.h"
#include "analysis/trust.h"

// A recording that is so unlike the others of its side that it is left out of the figures.
struct outlier {
	enum side side;
	const struct run *run;
	const char *name;
	const char *measure; // "cost", "leaked memory" or "heap peak"
	double ratio;        // to the median of its side
};

struct gate_failure {
	const char *rule;
	const char *what; // a sentence; or with `has_amounts`, the thing that grew
	bool has_amounts;
	uint64_t amounts[SIDES];
	enum fp_unit unit;
};

// The caller fills in the members up to `frames`. It must not be moved.
struct comparison {
	const char *names[SIDES];
	const struct selection *selections[SIDES];
	const struct trust *trusts[SIDES];
	struct profile *profiles[SIDES]; // those of the selections
	const struct frame_filter *frames;

	struct trust trust; // both sides' caveats, each saying which it is about, and the comparison's own
	bool has_costs, has_findings, has_heap, has_crashes;
	struct cost_diff costs;
	bool has_own_costs; // both sides have call stacks, so cost can be charged to own callers
	struct own_diff own;
	struct findings_diff findings;
	struct heap_diff heap;
	struct crashes_diff crashes;
	FP_ARRAY(struct outlier) outliers;
	FP_ARRAY(struct gate_failure) failures;
};

// Fails if they have nothing in common.
struct fp_error *comparison_compute(struct comparison *comparison, struct cost_diff_options options);
void comparison_deinit(struct comparison *comparison);
// Adds to `failures`. Fails for a rule that is malformed, or that asks for what the inputs do not hold.
struct fp_error *comparison_check_gate(struct comparison *comparison, const char *rule);
