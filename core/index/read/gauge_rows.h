// Reads an index's gauges.
#pragma once

#include "index/read/profile.h"

// `gauge` has no readings, and its thread is an id of the profile.
struct gauge_row {
	int64_t id;
	uint32_t run;
	struct fp_gauge gauge;
};

typedef FP_ARRAY(struct gauge_row) gauge_rows;
typedef FP_ARRAY(struct fp_reading) reading_list;

// Appends the gauges in the order of import. Their texts are interned in `strings`.
void read_gauges(const struct profile *profile, struct fp_strings *strings, gauge_rows *rows);
// Appends one gauge's readings in order of time.
void read_readings(const struct profile *profile, int64_t gauge, reading_list *readings);
