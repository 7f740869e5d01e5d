// Cuts a range of a file into whole records, inflating compressed ones in their place. It reads ahead on its own
// thread.
#pragma once

#include <fieldprof/input.h>

// Some whole records. The bytes stay until the last reference is released.
struct slice {
	struct fp_bytes records;
	size_t references;
	uint64_t file_offset; // how far the file had been read
	struct chunk *chunk;
};

struct record_stream;

struct record_stream *stream_open(struct fp_file *file, uint64_t offset, uint64_t end, bool big_endian);
// NULL at the end. The slice comes with one reference.
struct slice *stream_next(struct record_stream *stream);
void slice_release(struct slice *slice);
// After the end: what stopped the stream early, or NULL.
const char *stream_damage(const struct record_stream *stream);
// Every slice must have been released.
void stream_close(struct record_stream *stream);
