// Unpacks one block with zstd or zlib.
#include "compression.h"

#include <zlib.h>
#include <zstd.h>

// The largest block is the kernel's list of symbols.
#define LARGEST_BLOCK (128 << 20)
#define LARGEST_RATIO 4096

bool read_compressed(struct fp_cursor *cursor, enum compression compression, byte_buffer *plain)
{
	uint32_t packed_size = fp_read_u32(cursor), size = fp_read_u32(cursor);
	struct fp_bytes packed = fp_read_bytes(cursor, packed_size);
	plain->count = 0;
	if (cursor->overrun || size > LARGEST_BLOCK || size / LARGEST_RATIO > packed_size)
		return false;
	plain->items = fp_array_reserve(plain->items, &plain->capacity, size + 1, 1);
	uLongf got = size;
	bool is_whole = compression == COMPRESSION_ZSTD
						? ZSTD_decompress(plain->items, size, packed.data, packed.size) == size
						: uncompress(plain->items, &got, packed.data, packed.size) == Z_OK && got == size;
	plain->count = is_whole ? size : 0;
	return is_whole;
}
