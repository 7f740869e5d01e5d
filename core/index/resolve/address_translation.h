// From the kinds of address that tools give to the module's own.
#pragma once

#include "index/db/writer.h"

struct translated {
	uint64_t address;
	uint32_t location; // index in the module's locations
};

typedef FP_ARRAY(struct translated) translated_list;

// operf before 1.4.0 counts from the start of the code's mapping, and its files do not say so. This is how many more
// of the module's offsets lie in its code when read that way: 0 if they do not tell.
int64_t map_offset_votes(const struct stored_module *module);
// Appends those locations of `module` that can be placed in its image, and refuses an image that they contradict.
// Safe to run for several modules at once.
void translate_locations(const struct stored_module *module, bool run_has_map_offsets, translated_list *translated);
