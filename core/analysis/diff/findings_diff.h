// What became of each finding between two selections.
#pragma once

#include "analysis/diff/fleet.h"
#include "analysis/diff/sides.h"
#include "analysis/findings/findings.h"

// The statuses are declared in the order in which reports list them.
enum diff_status { DIFF_NEW, DIFF_GROWN, DIFF_SHRUNK, DIFF_FIXED, DIFF_NOT_COMPARABLE, DIFF_REMAINING, DIFF_STATUSES };

// Why a finding is not comparable.
enum diff_obstacle {
	OBSTACLE_NONE,
	OBSTACLE_INCOMPLETE, // the other side's runs did not reach their end
	OBSTACLE_UNCHECKED,  // the other side did not look for this kind, or did not list it
	OBSTACLE_UNNAMED,    // for lack of names, it may be one of the other side's findings
	OBSTACLES,
};

// All findings that are taken for the same defect.
struct finding_change {
	enum diff_status status;
	enum diff_obstacle obstacle;
	enum side side; // which `finding` is from: the new one, unless only the old has it or its names
	const struct finding *finding;
	uint64_t bytes[SIDES], count[SIDES]; // means per bundle, or NOT_MEASURED
	uint64_t records[SIDES];
	size_t rank;
};

struct findings_diff {
	struct findings sides[SIDES];
	FP_ARRAY(struct finding_change) changes;
	size_t with_status[DIFF_STATUSES];
	size_t bundles[SIDES];
	struct fleet leak_checks[SIDES]; // the bundles with their leaked bytes; those without a whole check are left out
	uint64_t lost_bytes[SIDES];      // the mean of those that are not left out, or NOT_MEASURED
};

// Returns false if either side was not checked for errors. An error's count has grown or shrunk if it changed by
// `least_change` of the larger count.
bool findings_diff_compute(const struct selection *const selections[SIDES], double least_change,
						   struct findings_diff *diff);
void findings_diff_deinit(struct findings_diff *diff);
const char *diff_status_name(enum diff_status status);
