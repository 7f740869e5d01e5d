// One sample file: a header in the board's own struct layout, and a hash table of keys and counts.
#pragma once

#include <fieldprof/cursor.h>
#include <fieldprof/error.h>

#define FIRST_VERSION 0x11
#define LAST_VERSION 0x13

struct sample_file {
	uint32_t version;
	bool is_kernel, callee_is_kernel;
	int64_t mtime;          // of the image, or in an arc file of the caller
	struct fp_cursor nodes; // those in use
};

// The layout follows from the file's size, so a session's `abi` file is not needed.
struct fp_error *sample_file_parse(struct fp_bytes bytes, struct sample_file *file);
// False after the last.
bool sample_file_next(struct sample_file *file, uint64_t *key, uint32_t *count);
