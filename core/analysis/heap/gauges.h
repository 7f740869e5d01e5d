// The levels that a watch read, such as each process's memory: which keep growing, and when they reach their limits.
#pragma once

#include "analysis/heap/trend.h"
#include "analysis/selection.h"

#define FEWEST_READINGS 5

// Times are in seconds from the run's start.
struct gauge {
	uint32_t run, thread; // `thread` is 0 for the whole system
	const char *name, *whole_name, *limit_name, *next_recording;
	uint64_t limit, least_growth;
	enum fp_unit unit;
	bool is_secondary;
	bool has_ended; // before its run did
	bool keeps_growing;
	bool is_reported;   // it grows, and no other gauge tells the same better
	time_series series; // is never empty

	// These are set only if it keeps growing.
	struct trend trend;
	const struct gauge *part; // that accounts for most of the growth, or NULL
	size_t restarts;          // the other processes of its name that ran before or after this one
};

struct gauges {
	const struct profile *profile;
	FP_ARRAY(struct gauge) all;              // those of one thread stand together
	FP_ARRAY(const struct gauge *) reported; // the soonest at its limit first
	struct fp_strings strings;
};

void gauges_load(const struct selection *selection, struct gauges *gauges);
void gauges_deinit(struct gauges *gauges);
// Returns whether any process has enough readings for its growth to show.
bool gauges_show_trends(const struct gauges *gauges);

static inline double gauge_hourly_rate(const struct gauge *gauge)
{
	return gauge->trend.rate * 3600;
}

// Counts from the last reading. Returns INFINITY if the gauge does not grow or has no limit.
double gauge_seconds_to_limit(const struct gauge *gauge);
// Returns the part's advice if there is any, else the gauge's own, or NULL.
const char *gauge_next_recording(const struct gauge *gauge);
