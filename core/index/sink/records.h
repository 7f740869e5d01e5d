// What a sink's importers measured besides samples: arcs, findings, heap snapshots and markers.
#pragma once

#include "index/sink/state.h"

struct sink_records *sink_records_create(void);
void sink_records_destroy(struct sink_records *records);
bool sink_has_records(const struct sink_records *records);
// Sets is_used[ID] for each location that a record refers to directly, and not through a stack.
void sink_records_mark_locations(const struct sink_records *records, bool *is_used);
// `location_rows` has the row of each location id.
void sink_records_store(const struct fp_sink *sink, const int64_t *location_rows);
