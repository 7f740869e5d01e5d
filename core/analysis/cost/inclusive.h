// Total cost from arcs that are calls (FP_EVENT_CALLS). Such a profile has no stacks to sum it from.
#pragma once

#include "analysis/cost/top_row.h"

// The calls into and out of one function, line or other row.
struct call_sums {
	uint64_t calls, incoming, outgoing;
	bool is_recursive;
};

void call_sums_add_incoming(struct call_sums *sums, uint64_t calls, uint64_t weight);
uint64_t inclusive_cost(uint64_t self, const struct call_sums *sums);
// Raises the rows' totals to their inclusive costs, fills in their calls, and adds rows that have no self cost.
void top_add_calls(const struct selection *selection, key_set keys, top_rows *rows);
