// What each run of a selection can show, so that what it did not look for is not taken to be absent.
#pragma once

#include "analysis/selection.h"

struct run_coverage {
	bool is_checked;  // it is chosen, and its tool looks for errors
	bool is_whole;    // neither it nor another run of its bundle is incomplete
	bool lists_leaks; // its tool looks for leaks, and no run of its bundle left any out
	const char *tool;
	const char *unlisted_kinds; // of finding, joined by commas; or NULL
};

// Returns a new array, indexed by run.
struct run_coverage *coverage_of(const struct selection *selection);
bool coverage_omits(const struct run_coverage *coverage, const char *kind);
