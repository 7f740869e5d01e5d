// The recordings on one side of a comparison, as repeated measurements of one thing, and the outliers among them.
#pragma once

#include "analysis/selection.h"

// One measurement: a bundle, or a single run where the runs of one folder are set against each other.
struct recording {
	uint32_t run;     // the first of its runs
	double amount;    // of whatever is being compared
	double exposure;  // what the amount is expected to be proportional to: 1, or the recording's length
	bool is_left_out; // of the figures, as an outlier is
	bool is_outlier;
};

struct fleet {
	const struct profile *profile;
	FP_ARRAY(struct recording) recordings;
	uint32_t *number_of_run; // by run: the index + 1 of its recording, or 0
	double median;           // of amount / exposure
};

// Groups the runs that are marked in `is_chosen`. Each recording starts with an amount of 0 and an exposure of 1.
void fleet_init(struct fleet *fleet, const struct profile *profile, const bool *is_chosen, bool by_run);
void fleet_deinit(struct fleet *fleet);
// Returns NULL if the run was not chosen.
struct recording *fleet_recording(const struct fleet *fleet, uint32_t run);
// Whether the run was chosen, and is not left out.
bool fleet_counts(const struct fleet *fleet, uint32_t run);
// Among the recordings that are not yet left out, marks the outliers and leaves them out.
void fleet_find_outliers(struct fleet *fleet);
// These two take in only the recordings that are not left out.
size_t fleet_size(const struct fleet *fleet);
double fleet_exposure(const struct fleet *fleet);
// Returns a new string such as "rover-6 (6.tar.gz)".
char *recording_name(const struct fleet *fleet, const struct recording *recording);
