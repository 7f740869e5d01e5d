// The description of a trace with which a trace.dat begins, and which perf.data holds too.
#pragma once

#include "common/tracepoints/formats.h"

#define TRACING_MAGIC "\x17\x08\x44tracing"

// Its texts point into the bytes that were read.
struct tracing_data {
	struct fp_bytes version, header_page, kallsyms, command_lines;
	struct event_formats formats;
};

// Reads up to the page size, and gives the cursor the file's byte order. Returns false if that is not there.
bool read_tracing_start(struct fp_cursor *cursor, struct tracing_data *data);
// These read one part each, which in version 7 is a section of its own.
void read_tracing_headers(struct fp_cursor *cursor, struct tracing_data *data);
void read_ftrace_formats(struct fp_cursor *cursor, struct tracing_data *data);
void read_event_systems(struct fp_cursor *cursor, struct tracing_data *data);
// Reads all parts as they follow the start in version 6.
void read_tracing_parts(struct fp_cursor *cursor, struct tracing_data *data);
