// Finds the stacks that earlier inputs stored, so that a fleet of one build needs each only once.
#pragma once

#include "index/db/database.h"

#include <fieldprof/map.h>

// A zeroed one knows nothing. It must be dropped when rows are deleted.
struct shared_rows {
	struct fp_map stacks, locations;
	int64_t last_stack, last_location; // that the maps have seen
};

// The highest row ids of the tables that are written while an input is still being read.
struct streamed_ends {
	int64_t sample, total, span;
};

// Reads the rows that were added since the last call.
void shared_rows_update(struct shared_rows *shared, struct db *db);
void shared_rows_deinit(struct shared_rows *shared);
// These return the row, or 0. A module finds its own locations, so the second is for those without one.
uint32_t shared_stack(const struct shared_rows *shared, int64_t parent, int64_t location);
uint32_t shared_location(const struct shared_rows *shared, unsigned kind, uint64_t address, bool is_caller);

struct streamed_ends streamed_ends_of(struct db *db);
// In the rows after `ends`, replaces each stack `base + i` by `rows[i]`.
void renumber_streamed_stacks(struct db *db, struct streamed_ends ends, int64_t base, const uint32_t *rows,
							  size_t count);
