// The allocation sites that keep growing.
#pragma once

#include "analysis/heap/heap.h"
#include "analysis/heap/trend.h"

struct growing_site {
	struct stack_frame site;
	uint32_t run;
	const char *time_unit; // the run's
	struct trend trend;    // in bytes, and in that unit
	uint32_t stack;        // that gained the most
	double path_share;     // of the site's gain that came through that stack
};

// A zeroed one is empty.
struct heap_growth {
	FP_ARRAY(struct growing_site) sites; // the fastest first
	FP_ARRAY(uint32_t) judged_runs;      // the others have too few detailed snapshots to tell
};

void heap_growth_of_runs(struct heap_growth *growth, const struct profile *profile, const heap_runs *runs);
void heap_growth_deinit(struct heap_growth *growth);

// Returns NAN if the run's time is not that of a clock.
double bytes_per_hour(const struct growing_site *site);
// Formats a rate such as "1.5 MiB an hour" or "12 KiB per billion instructions". The caller frees it.
char *growth_rate_text(const struct growing_site *site);
