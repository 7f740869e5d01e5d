// A sink is what stands behind the importer interface while one input is read. Samples go to the database as they come.
// Everything else is small, or interned, and waits in the sink's parts until sink_store.
#pragma once

#include "index/db/writer.h"
#include "index/sink/state.h"

// Nothing else may use `db` until sink_stop.
struct fp_sink *sink_create(struct db *db, struct search_paths *paths, const struct container *container);
// Waits until the samples are in the database, and frees what only importing needs.
void sink_stop(struct fp_sink *sink);
// Writes all that a stopped sink holds under the row `bundle`, and resolves its locations.
void sink_store(struct fp_sink *sink, struct writer *writer, int64_t bundle);
void sink_destroy(struct fp_sink **sink);
