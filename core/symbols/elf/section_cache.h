// Keeps large debug sections decompressed in the cache, so that the next recording of a build need not wait for them.
#pragma once

#include "base/io/blob.h"

struct cached_section {
	char *path; // NULL if the section is not worth keeping
	struct mapping mapping;
	struct fp_bytes to_write;
	struct future *writing;
};

// Looks for what `packed` decompresses to, which has `size` bytes. If it is there, `mapping` holds it.
bool section_cache_find(struct fp_bytes packed, uint64_t size, struct cached_section *section);
// Starts to write a section that was not found. `bytes` must live until cached_section_deinit.
void section_cache_keep(struct cached_section *section, struct fp_bytes bytes);
void cached_section_deinit(struct cached_section *section);
