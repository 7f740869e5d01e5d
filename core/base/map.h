// What the core needs of the hash map beyond its public interface.
#pragma once

#include <fieldprof/map.h>

// Starts to bring the key's slot into the processor's cache, for a look-up a little later.
void map_prefetch(const struct fp_map *map, uint64_t key, uint32_t subkey);
