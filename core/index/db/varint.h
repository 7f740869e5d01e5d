// The LEB128 numbers of which packed batches consist.
#pragma once

#include <fieldprof/cursor.h>

#define LONGEST_VARINT 10

static inline uint8_t *put_varint(uint8_t *end, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*end++ = (uint8_t)(value | 0x80);
	*end++ = (uint8_t)value;
	return end;
}

// This is fp_read_uleb128, inlined: reports spend a fifth of their time here.
static inline uint64_t read_varint(struct fp_cursor *batch)
{
	uint8_t byte = fp_read_u8(batch);
	uint64_t value = byte & 0x7f;
	for (unsigned shift = 7; (byte & 0x80) && shift < 64; shift += 7) {
		byte = fp_read_u8(batch);
		value |= (uint64_t)(byte & 0x7f) << shift;
	}
	return value;
}
