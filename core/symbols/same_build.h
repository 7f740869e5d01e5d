// Recognises modules that have the same files under other paths, so that a build is parsed only once.
#pragma once

#include "symbols/module_files.h"

// Returns the place in `by_build` that all such modules share, as fp_map_at does; NULL for files that are never shared.
// Another build may have the same place.
uint32_t *place_of_build(struct fp_map *by_build, const struct module_files *files);
// Returns whether both give the same names and unwind rules for every address. Either may be NULL.
bool is_same_build(const struct module_files *a, const struct module_files *b);
