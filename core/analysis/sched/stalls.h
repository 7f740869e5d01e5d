// The stalls of a trace, each with its culprit.
#pragma once

#include "analysis/sched/baseline.h"
#include "analysis/sched/stall.h"

struct stalls {
	stall_list all;                        // the longest first
	FP_ARRAY(const struct stall *) ranked; // real-time loops first, by priority; then other loops; the secondary last
	uint64_t count;                        // with those that were too many to keep
	size_t secondary_count;
};

// `least_excess` is as for find_unusual.
void stalls_find(const struct selection *selection, const struct baseline *baseline, int64_t least_excess,
				 struct stalls *stalls);
void stalls_deinit(struct stalls *stalls);
