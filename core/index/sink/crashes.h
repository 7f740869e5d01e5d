// The crashes that a sink's importers reported.
#pragma once

#include "index/sink/state.h"

struct sink_crashes *sink_crashes_create(void);
void sink_crashes_destroy(struct sink_crashes *crashes);
bool sink_has_crashes(const struct sink_crashes *crashes);
void sink_crashes_store(const struct fp_sink *sink);
