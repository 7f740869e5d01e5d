// Samples and markers in time order, by thread.
#pragma once

#include "analysis/cost/calltree.h"
#include "index/read/records.h"

#define TIMELINE_KEYS \
	(KEY_BIT(KEY_RUN) | KEY_BIT(KEY_PID) | KEY_BIT(KEY_PROCESS) | KEY_BIT(KEY_TID) | KEY_BIT(KEY_THREAD))

// Times are nanoseconds after the run's first sample.
struct timed_sample {
	int64_t time;
	uint64_t weight;
	uint32_t context, node; // in the calltree
	int32_t cpu;
};

typedef FP_ARRAY(struct timed_sample) timed_sample_list;

// Lists the timed samples, sorted by context and then by time. Runs without times add none. `tree` must be built from
// this selection, without the CPU key.
struct fp_error *timeline_samples(const struct selection *selection, const struct calltree *tree,
								  timed_sample_list *samples);

// Returns whether all of the selection's weight has times.
bool timeline_is_whole(const struct selection *selection);
// Stands in for timeline_samples when there are no times: adds one sample at time 0 for each node with self cost.
void timeline_of_sums(const struct calltree *tree, timed_sample_list *samples);
// Returns the index after the last sample that has the same context as the one at `first`.
size_t end_of_context(const timed_sample_list *samples, size_t first);

struct markers {
	marker_list all; // by thread, then by time, the longer first
	struct fp_strings strings;
};

// Loads the markers of the selected threads that overlap the selected time. They are clipped to the run's first sample.
void markers_load(const struct selection *selection, struct markers *markers);
void markers_deinit(struct markers *markers);
