// Names a cached section by its compressed bytes: a build ID would not do, as dwz and debugedit leave it unchanged.
#include "symbols/elf/section_cache.h"

#include "base/text.h"

#include <inttypes.h>
#include <xxhash.h>

// A smaller section decompresses in under 20 ms.
#define WORTH_KEEPING (8 << 20)

bool section_cache_map(struct fp_bytes packed, struct cache_content content, struct mapping *mapping)
{
	if (content.size < WORTH_KEEPING)
		return false;
	XXH128_hash_t hash = XXH3_128bits(packed.data, packed.size);
	FP_AUTO_FREE char *key = fp_format("%" PRIx64 " %" PRIx64 " %" PRIu64, hash.high64, hash.low64, content.size);
	FP_AUTO_FREE char *path = cache_entry_path("symbols", key, ".section");
	if (!path)
		return false;
	if (cache_map(path, mapping) && mapping->bytes.size == content.size)
		return true;
	mapping_deinit(mapping);
	return cache_fill(path, content, mapping);
}
