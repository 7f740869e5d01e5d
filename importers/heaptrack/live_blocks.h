// The blocks that are allocated now, by address. Unlike the project's other maps, this one forgets entries, so that its
// size follows the heap and not the recording's length.
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct block {
	uint64_t size;
	uint32_t site;
};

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
void live_blocks_deinit(struct live_blocks *blocks);
