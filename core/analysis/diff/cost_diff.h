// How each physical function's cost changed between two selections, and which changes are more than noise.
// docs/comparing.md states the test.
#pragma once

#include "analysis/diff/comparable.h"
#include "analysis/diff/fleet.h"
#include "analysis/diff/significance.h"

// The chance that any function at all is flagged when nothing has changed.
#define FALSE_ALARM_RATE 0.01

struct cost_diff_options {
	bool normalise;            // scale the new side to the old one's run length
	double least_change;       // of the larger cost; smaller changes are never flagged
	double least_exact_change; // the same for exact counts
	bool sorts_by_total;
	bool uses_short_names; // a function whose parameters changed is still the same one
};

enum cost_status { COST_SAME, COST_SLOWER, COST_FASTER, COST_NEW, COST_GONE, COST_NOT_COMPARABLE };

struct function_change {
	const char *function;
	enum cost_status status;
	// The new side's weights are already scaled. Weights that a side cannot show are NOT_MEASURED.
	uint64_t self[SIDES], total[SIDES], samples[SIDES];
	struct measurements measurements[SIDES]; // of self
	double p_value;
	bool is_flagged;
	bool is_own;
	bool is_whole_module; // the row is a module whose functions are not comparable, since one side lacks their names
};

// It must not be moved.
struct cost_diff {
	struct comparable sides[SIDES];             // for call trees whose function names compare as pointers
	struct fleet fleets[SIDES];                 // each recording with its whole cost
	double scale;                               // what the new side's weights are multiplied by
	bool is_normalised;                         // else `scale` makes up for unequal numbers of recordings
	uint64_t weight[SIDES];                     // already scaled; NOT_MEASURED for a side without samples
	double p_value;                             // of the difference in `weight`
	FP_ARRAY(struct function_change) functions; // the flagged first, then by the change in self; or by that in total
	size_t tested;
	bool lacks_sample_counts; // so nothing was tested
	bool is_exact;            // both sides counted everything, so there is no sampling noise
	bool has_callers[SIDES];  // total costs are comparable only if these are equal
	struct common_names common;
	struct fp_strings names;
};

// Returns NULL for COST_SAME.
const char *cost_status_name(enum cost_status status);
// Whether a side has several recordings, so that changes are judged by the spread between them.
bool cost_diff_has_spread(const struct cost_diff *diff);
// Fails if the two measure different things, or cannot be normalised.
struct fp_error *cost_diff_compute(const struct selection *const selections[SIDES], struct cost_diff_options options,
								   struct cost_diff *diff);
void cost_diff_deinit(struct cost_diff *diff);
