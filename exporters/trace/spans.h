// A scheduling trace as trace events.
#pragma once

#include "analysis/selection.h"
#include "common/json_writer.h"

// Writes each thread's states and markers, and what each CPU ran. Times count from the run's start, as the samples' do.
void write_spans(struct json *json, const struct selection *selection);
