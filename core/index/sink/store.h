#pragma once

#include "index/db/writer.h"
#include "index/sink/sink.h"

// Writes all that a stopped sink holds under the row `bundle`, and resolves its locations.
void sink_store(struct fp_sink *sink, struct writer *writer, int64_t bundle);
