// Stores the names of locations: their frames, and each function and source file that the index does not have yet.
#pragma once

#include "index/db/frame_rows.h"
#include "index/db/writer.h"

struct new_function {
	uint32_t id;
	bool is_ada;
	char *demangled;
};

struct frame_writer {
	struct writer *writer;
	struct frame_rows rows;
	struct fp_map id_by_address; // of a name, which spares hashing its text again
	FP_ARRAY(struct new_function) new_functions;
};

struct frame_writer frame_writer_open(struct writer *writer);
// `names` has the innermost first. Their strings must stay in place until the frame writer is closed.
void frame_writer_add(struct frame_writer *frames, int64_t location, const struct fp_name *names, size_t count,
					  bool is_ada);
// Only now does everything reach the index.
void frame_writer_close(struct frame_writer *frames);
