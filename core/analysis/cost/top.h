// A flat profile: self and total weight for each combination of some keys.
#pragma once

#include "analysis/label.h"

struct top_row {
	struct label label;
	uint64_t samples, self; // where the row is the leaf
	uint64_t total;         // where it is anywhere on the stack, once however deep the recursion
	uint64_t of_event;      // all weight of the row's event, for shares
	// If the function is inlined wherever it occurs: the function that holds it, unless there are several.
	const char *host;
	bool is_inlined;
	uint32_t event_number; // its place among the selection's events
};

typedef FP_ARRAY(struct top_row) top_rows;

// Computes the rows, sorted by event and then by descending weight.
void top_compute(const struct selection *selection, key_set keys, bool by_total, top_rows *rows);
