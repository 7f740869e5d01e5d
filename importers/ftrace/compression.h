// The compressed blocks of trace.dat version 7.
#pragma once

#include <fieldprof/array.h>
#include <fieldprof/cursor.h>

enum compression { COMPRESSION_NONE, COMPRESSION_ZSTD, COMPRESSION_ZLIB };

typedef FP_ARRAY(uint8_t) byte_buffer;

// Reads a block's packed size, its plain size and its bytes, and replaces `plain` with what they unpack to. Returns
// false, with `plain` empty, if the block is damaged or cut short.
bool read_compressed(struct fp_cursor *cursor, enum compression compression, byte_buffer *plain);
