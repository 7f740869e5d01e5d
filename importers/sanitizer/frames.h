// Reads the frames of a sanitizer's stack.
#pragma once

#include <fieldprof/importer.h>
#include <fieldprof/map.h>

// Stands for the runtime's module where a frame does not say which that is.
#define SANITIZER_RUNTIME "(sanitizer)"
#define MAX_BUILD_ID 32

struct printed_frame {
	uint64_t number, pc; // ThreadSanitizer prints no pc
	struct fp_name name;
	const char *module;
	uint64_t offset;
	uint8_t build_id[MAX_BUILD_ID];
	size_t build_id_size;
};

typedef FP_ARRAY(struct printed_frame) printed_frames;

// Returns false if the line is no frame.
bool read_frame(struct fp_cursor line, struct fp_strings *strings, struct printed_frame *frame);
// Reads "FILE:LINE:COLUMN", in which the numbers may be missing.
struct fp_name read_source_place(struct fp_cursor text, struct fp_strings *strings);
// The frames have the innermost first. `from_caller` gets the stack without the sanitizer's own innermost frames.
fp_stack stack_of_frames(struct fp_sink *sink, const printed_frames *frames, fp_stack *from_caller);
