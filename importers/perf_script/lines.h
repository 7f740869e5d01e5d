// The lines of `perf script`. Its option -F may leave out any field, so each line is parsed for those that it has.
#pragma once

#include <fieldprof/importer.h>

enum script_field {
	HAS_COMM = 1,
	HAS_TID = 2,
	HAS_CPU = 4,
	HAS_TIME = 8,
	HAS_PERIOD = 16,
	HAS_EVENT = 32,
	HAS_FRAME = 64,
	FIELD_SETS = 128,
};

// "comm pid/tid [cpu] time: period event: ...", which starts a sample or is a record of another kind.
struct sample_line {
	unsigned fields;
	struct fp_bytes comm, event;
	int32_t pid, tid, cpu; // -1 if not there
	int64_t time;          // FP_NO_TIME if the column is there, but makes no sense
	uint64_t period;
	struct fp_bytes frame;  // of a sample without a stack
	struct fp_bytes record; // starts with "PERF_RECORD_", or is empty
};

// "address symbol+0x12 (object)". The texts are empty where there are none.
struct frame_line {
	uint64_t address;
	struct fp_bytes symbol, object;
	bool is_inlined;
};

// Returns the line without a console's additions, but with its indent.
struct fp_cursor script_line(struct fp_cursor line);
bool sample_line_parse(struct fp_cursor line, struct sample_line *parsed);
bool frame_line_parse(struct fp_cursor line, struct frame_line *parsed);
// Reads "  file.c:12", which the field `srcline` adds below a frame. `*number` is 0 if perf did not know it.
bool source_line_parse(struct fp_cursor line, struct fp_bytes *file, uint32_t *number, bool *is_inlined);
