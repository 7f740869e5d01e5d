// Turns the frames of a sample into a stack. Each distinct line is parsed once.
#pragma once

#include "perf_script/lines.h"

#include <fieldprof/importer.h>
#include <fieldprof/map.h>

struct mapping {
	int32_t pid;
	uint64_t start, size, offset;
};

// The object that frames name, with the places at which it was mapped.
struct object {
	const char *path;
	const char *build_id;
	enum fp_module_kind kind;
	fp_module module; // 0 until it is needed
	FP_ARRAY(struct mapping) mappings;
};

struct known_frame {
	uint64_t address;
	const char *symbol;
	uint32_t object; // index + 1, or 0
	bool is_inlined;
	fp_location locations[2]; // as the leaf and as a caller; 0 until they are known
};

struct pending_frame {
	uint32_t known; // index
	bool is_inlined;
	const char *file;
	uint32_t line;
};

// Set `sink`, and zero the rest.
struct script_stacks {
	struct fp_sink *sink;
	bool has_offsets; // the user frames of a stack have file offsets, not run-time addresses
	struct fp_strings lines, paths, texts;
	FP_ARRAY(struct known_frame) known;     // by id in `lines`
	FP_ARRAY(struct object) objects;        // by id in `paths`
	FP_ARRAY(struct pending_frame) pending; // of the current sample, the innermost first
	FP_ARRAY(fp_location) locations;
	FP_ARRAY(struct fp_name) names;
	// Some frames have neither a name nor a known mapping; and some of those are not in a library.
	bool has_unplaced_frames, has_unplaced_program;
};

// Adds a frame to the current sample. Returns false if the text is none.
bool stacks_take_frame(struct script_stacks *stacks, struct fp_bytes text);
// Returns false if the line is no source line of the last frame.
bool stacks_take_source_line(struct script_stacks *stacks, struct fp_cursor line);
// Takes what follows "PERF_RECORD_MMAP".
void stacks_take_mapping(struct script_stacks *stacks, struct fp_cursor record);
// Returns the current sample's stack, and forgets its frames.
fp_stack stacks_finish(struct script_stacks *stacks, int32_t pid, bool is_call_chain);
void stacks_deinit(struct script_stacks *stacks);
