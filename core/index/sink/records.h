// What a sink's importers measured: samples, arcs, findings, heap snapshots and markers.
#pragma once

#include "index/db/span_rows.h"
#include "index/sink/state.h"

struct sink_records *sink_records_create(void);
// Waits until the samples are in the database.
void sink_records_stop(struct sink_records *records);
void sink_records_destroy(struct sink_records *records);
// Stores the batch, and frees it.
void sink_add_spans(struct fp_sink *sink, struct span_batch *spans);
bool sink_has_records(const struct sink_records *records);
// Sets is_used[ID] for each location that a record refers to directly, and not through a stack.
void sink_records_mark_locations(const struct sink_records *records, bool *is_used);
// `location_rows` has the row of each location id.
void sink_records_store(const struct fp_sink *sink, const int64_t *location_rows);
