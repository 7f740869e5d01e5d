// An input with its findings, heap profiles and conclusions. `summary` and `report` start here.
#pragma once

#include "analysis/summary/summary.h"
#include "cli/loaded_profile.h"

// It points into itself, so it must not be moved.
struct loaded_summary {
	struct loaded_profile input;
	struct findings findings;
	heap_runs heaps;
	struct crashes crashes;
	struct summary summary;
};

struct fp_error *loaded_summary_open(const char *path, struct loaded_summary *loaded);
void loaded_summary_deinit(struct loaded_summary *loaded);
