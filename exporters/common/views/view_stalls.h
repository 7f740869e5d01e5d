// Stalls, missed cycles and wait sites as documents.
#pragma once

#include "analysis/sched/deadlines.h"
#include "analysis/sched/stalls.h"
#include "analysis/sched/wait_sites.h"
#include "common/document.h"

struct stalls_view {
	struct document *document;
	const struct selection *selection;
	size_t limit;    // 0 shows all
	bool wall_clock; // people see the time of day, not the seconds into the trace
};

void view_stalls(const struct stalls_view *view, const struct stalls *stalls);
void view_deadlines(const struct stalls_view *view, const struct deadlines *deadlines);
void view_wait_sites(const struct stalls_view *view, const wait_sites *sites);
