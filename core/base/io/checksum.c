// Hashes a blob with XXH3, in parts on several threads.
#include "base/io/checksum.h"

#include "base/threads.h"

#include <fieldprof/memory.h>

#include <endian.h>
#include <stdatomic.h>
#include <xxhash.h>

#define BLOCK_SIZE (128 << 10)
#define PART_SIZE (4 << 20)

struct summing {
	const struct blob *blob;
	uint64_t *parts;
	atomic_bool has_failed;
};

// Reading instead of mapping keeps a large file out of the program's resident memory.
static void sum_part(void *context, size_t part)
{
	struct summing *summing = context;
	FP_AUTO_FREE uint8_t *block = fp_realloc(NULL, BLOCK_SIZE, 1);
	uint64_t start = (uint64_t)part * PART_SIZE, end = FP_MIN(start + PART_SIZE, summing->blob->size), sum = 0;
	for (uint64_t at = start; at < end && !summing->has_failed; at += BLOCK_SIZE) {
		size_t size = (size_t)FP_MIN(end - at, BLOCK_SIZE), got;
		fp_error_free(blob_read(summing->blob, at, block, size, &got));
		if (got < size)
			summing->has_failed = true;
		sum = XXH3_64bits_withSeed(block, got, sum);
	}
	summing->parts[part] = htole64(sum);
}

struct fp_error *checksum_of_blob(const struct blob *blob, uint64_t *checksum)
{
	size_t count = (size_t)((blob->size + PART_SIZE - 1) / PART_SIZE);
	FP_AUTO_FREE uint64_t *parts = fp_alloc(count, sizeof(*parts));
	struct summing summing = {blob, parts};
	parallel_for(count, sum_part, &summing);
	*checksum = XXH3_64bits(parts, count * sizeof(*parts));
	return summing.has_failed ? fp_error_new("a temporary copy cannot be read") : NULL;
}
