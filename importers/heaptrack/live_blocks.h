// The blocks that are allocated now, by address. Unlike the project's other maps, this one forgets entries, so that its
// size follows the heap and not the recording's length.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

// A block and its address fill 16 bytes, so that four share a line of the cache.
#define SIZE_BITS 38
#define SITE_BITS 26

struct block {
	uint64_t size : SIZE_BITS, site : SITE_BITS;
};

static inline struct block block_of(uint64_t size, uint32_t site)
{
	const uint64_t largest = (UINT64_C(1) << SIZE_BITS) - 1;
	return (struct block){(size < largest ? size : largest) & largest, site & ((1U << SITE_BITS) - 1)};
}

// A zeroed one is empty.
struct live_blocks {
	struct block_slot *slots;
	size_t count, capacity;
	uint64_t multiplier;
	unsigned shift;
};

// `address` must not be 0. If a block was there already, it is moved to `replaced` and the result is true.
bool live_blocks_put(struct live_blocks *blocks, uint64_t address, struct block block, struct block *replaced);
// Removes a block. Returns false if there is none at that address.
bool live_blocks_take(struct live_blocks *blocks, uint64_t address, struct block *block);
// Starts to bring the address's place in the table into the cache.
void live_blocks_prefetch(const struct live_blocks *blocks, uint64_t address);
void live_blocks_deinit(struct live_blocks *blocks);
