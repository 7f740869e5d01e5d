// Reads a text file of any length in blocks of whole lines, and decompresses it if it is in gzip's or zstd's format.
#pragma once

#include <fieldprof/input.h>

struct line_stream;

// How the text ended.
struct stream_end {
	const char *damage;         // why the compressed data could not be read to its end, or NULL
	struct fp_bytes unfinished; // a last line that has no line end; it is not among the blocks
};

// Reading runs ahead on another thread, so the file must be left alone until the stream is closed.
struct line_stream *line_stream_open(struct fp_file *file);
// Sets `lines` to the next block, which is valid until the next call. Returns false at the end.
bool line_stream_next(struct line_stream *stream, struct fp_cursor *lines);
// Returns how many bytes of the file the blocks so far have taken.
uint64_t line_stream_position(const struct line_stream *stream);
// May be called once there are no more blocks. Fails if the file could not be read.
struct fp_error *line_stream_end(struct line_stream *stream, struct stream_end *end);
void line_stream_close(struct line_stream **stream);
