// Keeps large debug sections decompressed in the cache, so that the next recording of a build need not wait for them.
#pragma once

#include "base/io/cache_files.h"

// Maps what `packed` decompresses to, which `content` supplies if the cache lacks it. Returns false if the section is
// damaged or not worth keeping, or if the cache cannot be written.
bool section_cache_map(struct fp_bytes packed, struct cache_content content, struct mapping *mapping);
