// A stretch of one thread's time that is unusual for that thread.
#pragma once

#include "analysis/sched/blame.h"

struct stall {
	struct span span;   // the thread, its state and the times; for a stall in several pieces, the rest is the longest's
	int64_t state_time; // less than the span's length if it is in several pieces
	int64_t usual;      // the median of its like, or the longest usual run; -1 if they are too few
	int64_t period;     // of the thread's loop, or 0
	struct blame blame; // of the time beyond the usual
	uint32_t culprit_stack;
	bool is_secondary; // a chain of wakers ties it to a more urgent stall, which tells the same story
};

typedef FP_ARRAY(struct stall) stall_list;

static inline const struct blame_part *stall_cause(const struct stall *stall)
{
	return stall->blame.parts.items;
}
