// Names a cached section by its compressed bytes: a build ID would not do, as dwz and debugedit leave it unchanged.
#include "symbols/elf/section_cache.h"

#include "base/io/cache_files.h"
#include "base/text.h"
#include "base/threads.h"

#include <inttypes.h>
#include <xxhash.h>

// A smaller section decompresses in under 20 ms.
#define WORTH_KEEPING (8 << 20)

bool section_cache_find(struct fp_bytes packed, uint64_t size, struct cached_section *section)
{
	if (size < WORTH_KEEPING)
		return false;
	XXH128_hash_t hash = XXH3_128bits(packed.data, packed.size);
	FP_AUTO_FREE char *key = fp_format("%" PRIx64 " %" PRIx64 " %" PRIu64, hash.high64, hash.low64, size);
	section->path = cache_entry_path("symbols", key, ".section");
	if (section->path && cache_map(section->path, &section->mapping) && section->mapping.bytes.size == size)
		return true;
	mapping_deinit(&section->mapping);
	return false;
}

// A cache that cannot be written only costs time.
static void write_section(void *context)
{
	const struct cached_section *section = context;
	fp_error_free(cache_write(section->path, section->to_write));
}

void section_cache_keep(struct cached_section *section, struct fp_bytes bytes)
{
	section->to_write = bytes;
	if (section->path)
		section->writing = future_start(write_section, section);
}

void cached_section_deinit(struct cached_section *section)
{
	future_finish(section->writing);
	mapping_deinit(&section->mapping);
	free(section->path);
	*section = (struct cached_section){0};
}
