// Decompresses gzip's and zstd's formats, a piece at a time.
#pragma once

#include <fieldprof/cursor.h>

#include <zlib.h>
#include <zstd.h>

struct decompressor {
	ZSTD_DStream *zstd;
	z_stream gzip;
	bool is_gzip;
	bool is_inside; // a frame has begun, and not ended
	const char *damage;
};

// Takes a zeroed one. Returns false if the data is not compressed.
bool decompressor_init(struct decompressor *decompressor, struct fp_bytes head);
void decompressor_deinit(struct decompressor *decompressor);
// Stops when the buffer is full, when `packed` is used up, or at damage. Both sizes are below 4 GiB.
size_t decompress(struct decompressor *decompressor, struct fp_cursor *packed, uint8_t *buffer, size_t size);
// Decompresses the start of a file into `buffer`. The result is empty if `head` is not compressed.
struct fp_bytes decompressed_head(struct fp_bytes head, uint8_t *buffer, size_t size);
