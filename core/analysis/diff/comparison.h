// Compares everything that two selections have in common, and checks the gates that a build must pass.
#pragma once

#include "analysis/diff/memory_diff.h"
#include "analysis/trust.h"

// The caller fills in the first three members. It must not be moved.
struct comparison {
	const char *names[SIDES];
	const struct selection *selections[SIDES];
	const struct trust *trusts[SIDES];

	struct trust trust; // both sides' caveats, each saying which it is about
	bool has_costs, has_findings, has_heap;
	struct cost_diff costs;
	struct findings_diff findings;
	struct heap_diff heap;
	string_list failures; // a sentence for each gate that failed
};

// Fails if they have nothing in common.
struct fp_error *comparison_compute(struct comparison *comparison, struct cost_diff_options options);
void comparison_deinit(struct comparison *comparison);
// Adds to `failures`. Fails for a rule that is malformed, or that asks for what the inputs do not hold.
struct fp_error *comparison_check_gate(struct comparison *comparison, const char *rule);
const char *side_name(enum side side);
