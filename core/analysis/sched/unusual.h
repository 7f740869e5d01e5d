// Finds the waits and activations that are unusual for their threads.
#pragma once

#include "analysis/sched/baseline.h"
#include "analysis/sched/stall.h"

// Only so many stalls are kept and explained.
#define MOST_STALLS 10000

// Lists the longest, in that order and without their blame, and returns how many there are in all. A stall exceeds the
// usual by `least_excess`; 0 takes that from each thread's period.
uint64_t find_unusual(const struct selection *selection, const struct baseline *baseline, int64_t least_excess,
					  stall_list *stalls);
