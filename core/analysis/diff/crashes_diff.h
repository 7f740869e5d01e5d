// Which bugs crash on one side of a comparison, and not on the other.
#pragma once

#include "analysis/crashes/crashes.h"
#include "analysis/diff/sides.h"

// The statuses are declared in the order in which reports list them.
enum crash_status { CRASH_NEW, CRASH_GONE, CRASH_NOT_COMPARABLE, CRASH_REMAINING, CRASH_STATUSES };

struct crash_change {
	enum crash_status status;
	const struct crash_group *group; // the new side's, unless only the old has it
	size_t count[SIDES];
};

struct crashes_diff {
	struct crashes sides[SIDES];
	FP_ARRAY(struct crash_change) changes;
	size_t with_status[CRASH_STATUSES];
};

// Returns false unless both sides would show a crash.
bool crashes_diff_compute(const struct selection *const selections[SIDES], struct crashes_diff *diff);
void crashes_diff_deinit(struct crashes_diff *diff);
const char *crash_status_name(enum crash_status status);
