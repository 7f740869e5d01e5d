// Implements the table by linear probing. A removal shifts the entries behind it back, so there are no tombstones.
#include "heaptrack/live_blocks.h"

#include <fieldprof/memory.h>

#include <string.h>
#include <sys/auxv.h>

#define FIRST_BITS 10

struct block_slot {
	uint64_t address; // 0 in an empty slot
	struct block block;
};

static inline size_t home_of(const struct live_blocks *blocks, uint64_t address)
{
	uint64_t hash = address * blocks->multiplier;
	return (size_t)((hash ^ hash >> 32) * 0x9e3779b97f4a7c15U >> blocks->shift);
}

static inline struct block_slot *slot_for(const struct live_blocks *blocks, uint64_t address)
{
	size_t at = home_of(blocks, address);
	while (blocks->slots[at].address && blocks->slots[at].address != address)
		at = (at + 1) & (blocks->capacity - 1);
	return &blocks->slots[at];
}

static void grow(struct live_blocks *blocks)
{
	struct live_blocks old = *blocks;
	// The hash differs from run to run, so that no input can be built to collide.
	memcpy(&blocks->multiplier, (const void *)getauxval(AT_RANDOM), sizeof(blocks->multiplier));
	blocks->multiplier |= 1;
	blocks->shift = old.capacity ? old.shift - 1 : 64 - FIRST_BITS;
	blocks->capacity = (size_t)1 << (64 - blocks->shift);
	blocks->slots = fp_alloc(blocks->capacity, sizeof(*blocks->slots));
	for (size_t i = 0; i < old.capacity; i++)
		if (old.slots[i].address)
			*slot_for(blocks, old.slots[i].address) = old.slots[i];
	free(old.slots);
}

bool live_blocks_put(struct live_blocks *blocks, uint64_t address, struct block block, struct block *replaced)
{
	if (blocks->count * 3 >= blocks->capacity)
		grow(blocks);
	struct block_slot *slot = slot_for(blocks, address);
	bool was_taken = slot->address;
	*replaced = slot->block;
	*slot = (struct block_slot){address, block};
	blocks->count += !was_taken;
	return was_taken;
}

bool live_blocks_take(struct live_blocks *blocks, uint64_t address, struct block *block)
{
	const struct block_slot *slot = blocks->capacity ? slot_for(blocks, address) : NULL;
	if (!slot || !slot->address)
		return false;
	*block = slot->block;
	size_t mask = blocks->capacity - 1, hole = (size_t)(slot - blocks->slots);
	for (size_t at = (hole + 1) & mask; blocks->slots[at].address; at = (at + 1) & mask)
		if (((at - home_of(blocks, blocks->slots[at].address)) & mask) >= ((at - hole) & mask)) {
			blocks->slots[hole] = blocks->slots[at];
			hole = at;
		}
	blocks->slots[hole].address = 0;
	blocks->count--;
	return true;
}

void live_blocks_prefetch(const struct live_blocks *blocks, uint64_t address)
{
	if (blocks->capacity)
		__builtin_prefetch(&blocks->slots[home_of(blocks, address)], 1);
}

void live_blocks_deinit(struct live_blocks *blocks)
{
	free(blocks->slots);
	*blocks = (struct live_blocks){0};
}
