// Writes the locations and stacks of a stopped sink to the index.
#pragma once

#include "index/db/writer.h"
#include "index/sink/state.h"

// Leaves the modules pending in the writer. Returns the row of each location id, which the caller frees.
int64_t *sink_store_locations(struct fp_sink *sink, struct writer *writer);
void sink_store_stacks(const struct fp_sink *sink, const int64_t *location_rows);
