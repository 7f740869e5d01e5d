// Makes as many allocations as its argument says, from 1,024 stacks, and keeps 100,000 of them alive.
#include <stdint.h>
#include <stdlib.h>

#define LIVE_BLOCKS 100000
#define DEPTH 10

static void *volatile blocks[LIVE_BLOCKS];

// Each bit of `path` chooses one of two calls.
__attribute__((noinline)) static void descend(unsigned depth, uint32_t path, size_t slot, size_t size)
{
	if (!depth) {
		blocks[slot] = malloc(size);
	} else if (path & 1) {
		descend(depth - 1, path >> 1, slot, size);
		__asm__ volatile("nop");
	} else {
		descend(depth - 1, path >> 1, slot, size);
		__asm__ volatile("");
	}
}

int main(int argc, char **argv)
{
	uint64_t random = 1;
	for (long left = argc > 1 ? strtol(argv[1], NULL, 10) : 0; left > 0; left--) {
		random = random * 6364136223846793005U + 1442695040888963407U;
		size_t slot = (random >> 16) % LIVE_BLOCKS;
		free(blocks[slot]);
		// Each stack keeps to one size: with many, heaptrack_interpret 1.4 runs out of memory.
		uint32_t path = (uint32_t)(random >> 40);
		descend(DEPTH, path, slot, 16 + 8 * (path % 32));
	}
	return 0;
}
