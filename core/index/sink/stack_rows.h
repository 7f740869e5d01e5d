// Writes the locations and stacks of a stopped sink to the index.
#pragma once

#include "index/db/writer.h"
#include "index/sink/state.h"

// Leaves the modules pending in the writer. Returns the row of each location id, which the caller frees.
int64_t *sink_store_locations(struct fp_sink *sink, struct writer *writer);
// Fills in the sink's `stack_rows`. Returns whether any stack has the row of an earlier input's.
bool sink_store_stacks(struct fp_sink *sink, const struct shared_rows *shared, const int64_t *location_rows);
