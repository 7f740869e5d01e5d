// Lays crashes out for people. crash_tables.h has what scripts read.
#pragma once

#include "analysis/crashes/crashes.h"
#include "common/document.h"
#include "symbols/sources.h"

struct crashes_view {
	size_t limit; // of the groups that people see; 0 for all
	bool full_names, shows_whole_stacks, shows_registers;
	struct sources *sources; // NULL leaves excerpts out
};

// Returns the sentence that sums the crashes up. It lives as long as the document.
const char *crashes_verdict(struct document *document, const struct crashes *crashes);
void view_crashes_for_people(struct document *document, const struct crashes *crashes, const struct crashes_view *view);
