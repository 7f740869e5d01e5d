// The cycles of a loop that took longer than a deadline, each divided into parts that add up.
#pragma once

#include "analysis/sched/baseline.h"
#include "analysis/sched/blame.h"

// Only so many missed cycles are kept and explained.
#define MOST_MISSED 10000

struct missed_cycle {
	struct blame blame; // has its thread and times
	uint64_t number;    // among the thread's cycles, from 1
	bool is_open;       // the trace ends, or has a gap, before the cycle does
};

struct deadlines {
	int64_t deadline;
	FP_ARRAY(struct missed_cycle) missed; // the longest first
	uint64_t cycles, missed_count;
	int64_t longest;
};

// With `slice`, a glob, a cycle is such a slice, counted from the wake-up that led to it. Without, it lasts from a
// thread's wake-up until the thread waits for its next cycle; unless threads were chosen, only loops have cycles.
void deadlines_check(const struct selection *selection, const struct baseline *baseline, int64_t deadline,
					 const char *slice, struct deadlines *deadlines);
void deadlines_deinit(struct deadlines *deadlines);
