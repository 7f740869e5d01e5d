// Hashes a blob in parts, on several threads.
#include "base/io/checksum.h"

#include "base/threads.h"

#include <fieldprof/memory.h>

#include <stdatomic.h>

#define LANES 8
#define BLOCK_SIZE (128 << 10)
#define PART_SIZE (4 << 20)

struct summing {
	const struct blob *blob;
	uint64_t *parts;
	atomic_bool has_failed;
};

// It can be undone for either argument, so a change to one word always changes the result.
static inline uint64_t absorb(uint64_t state, uint64_t word)
{
	state = (state ^ word) * 0x9e3779b97f4a7c15U;
	return state << 29 | state >> 35;
}

static uint64_t sum_block(uint64_t sum, const uint64_t *words, size_t count)
{
	uint64_t lanes[LANES] = {1, 2, 3, 4, 5, 6, 7, 8};
	for (size_t at = 0; at < count; at += LANES)
#pragma GCC unroll 8
		for (size_t lane = 0; lane < LANES; lane++)
			lanes[lane] = absorb(lanes[lane], words[at + lane]);
	for (size_t lane = 0; lane < LANES; lane++)
		sum = absorb(sum, lanes[lane]);
	return sum;
}

// Reading instead of mapping keeps a large file out of the program's resident memory.
static void sum_part(void *context, size_t part)
{
	struct summing *summing = context;
	FP_AUTO_FREE uint64_t *block = fp_realloc(NULL, BLOCK_SIZE, 1);
	uint64_t start = (uint64_t)part * PART_SIZE, end = FP_MIN(start + PART_SIZE, summing->blob->size);
	for (uint64_t at = start; at < end && !summing->has_failed; at += BLOCK_SIZE) {
		size_t size = (size_t)FP_MIN(end - at, BLOCK_SIZE), padding = -size % (LANES * sizeof(*block)), got;
		fp_error_free(blob_read(summing->blob, at, block, size, &got));
		if (got < size)
			summing->has_failed = true;
		memset((char *)block + got, 0, size - got + padding);
		summing->parts[part] = sum_block(summing->parts[part], block, (size + padding) / sizeof(*block));
	}
}

struct fp_error *checksum_of_blob(const struct blob *blob, uint64_t *checksum)
{
	size_t count = (size_t)((blob->size + PART_SIZE - 1) / PART_SIZE);
	FP_AUTO_FREE uint64_t *parts = fp_alloc(count, sizeof(*parts));
	struct summing summing = {blob, parts};
	parallel_for(count, sum_part, &summing);
	*checksum = absorb(1, blob->size);
	for (size_t i = 0; i < count; i++)
		*checksum = absorb(*checksum, parts[i]);
	return summing.has_failed ? fp_error_new("a temporary copy cannot be read") : NULL;
}
