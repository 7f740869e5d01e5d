// A copy of tracefs: events/header_page, events/SYSTEM/EVENT/format, and per_cpu/cpuN/trace_pipe_raw or snapshot_raw.
#pragma once

#include <fieldprof/importer.h>

// Such a copy is known by its header_page.
bool is_tracefs_header(struct fp_file *file);
struct fp_error *import_tracefs(struct fp_sink *sink, struct fp_input *input, struct fp_file *header);
