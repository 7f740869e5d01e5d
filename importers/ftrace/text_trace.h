// A trace as text: tracefs's `trace` and `trace_pipe`, and the output of `trace-cmd report`.
#pragma once

#include <fieldprof/importer.h>

int trace_text_bid(struct fp_file *file);
struct fp_error *import_trace_text(struct fp_sink *sink, struct fp_file *file);
