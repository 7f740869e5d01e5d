// How each physical function's cost changed between two selections, and which changes are more than sampling noise.
// docs/comparing.md states the test.
#pragma once

#include "analysis/diff/comparable.h"

enum side { OLD, NEW, SIDES };

// The chance that any function at all is flagged when nothing has changed.
#define FALSE_ALARM_RATE 0.01

struct cost_diff_options {
	bool normalise;      // scale the new side to the old one's run length
	double least_change; // of the larger cost; smaller changes are never flagged
};

struct function_change {
	const char *function;
	uint64_t self[SIDES], total[SIDES], samples[SIDES]; // the new side's weights already scaled
	double variance;                                    // of the difference in self
	double p_value;
	bool is_flagged;
};

// It must not be moved.
struct cost_diff {
	struct comparable sides[SIDES]; // for call trees whose function names compare as pointers
	double scale;                   // what the new side's weights are multiplied by
	bool is_normalised;             // else `scale` makes up for unequal numbers of bundles
	size_t bundles[SIDES];
	uint64_t weight[SIDES];                     // already scaled
	FP_ARRAY(struct function_change) functions; // the flagged first, then by the size of the change in self
	size_t tested;
	bool lacks_sample_counts; // so nothing was tested
	struct fp_strings names;
};

// Returns how many inputs the runs that are marked in `is_counted` came from; at least 1.
size_t count_bundles(const struct selection *selection, const bool *is_counted);
// Fails if the two measure different things, or cannot be normalised.
struct fp_error *cost_diff_compute(const struct selection *old, const struct selection *new,
								   struct cost_diff_options options, struct cost_diff *diff);
void cost_diff_deinit(struct cost_diff *diff);
