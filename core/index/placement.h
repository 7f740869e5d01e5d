// From the kinds of address that tools give to the module's own.
#pragma once

#include "index/writer.h"

struct placed {
	uint64_t address;
	uint32_t location; // index in the module's locations
};

typedef FP_ARRAY(struct placed) placed_list;

// Appends those locations of `module` that can be placed in its image, and refuses an image that they contradict.
// Safe to run for several modules at once.
void place_locations(const struct stored_module *module, placed_list *placed);
