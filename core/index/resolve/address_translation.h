// Translates the kinds of address that tools report into addresses in the module's ELF file.
#pragma once

#include "index/db/writer.h"

struct translated {
	uint64_t address;
	uint32_t location; // index in the module's locations
};

typedef FP_ARRAY(struct translated) translated_list;

// operf before 1.4.0 counts offsets from the start of the code's mapping, and its files do not say so. Returns how many
// more of the module's offsets fall into its code when they are read that way, or 0 if they do not tell.
int64_t map_offset_votes(const struct stored_module *module);
// Appends the locations of `module` whose addresses can be translated, and rejects a binary that they contradict. It is
// safe to run for several modules at once.
void translate_locations(const struct stored_module *module, bool run_has_map_offsets, translated_list *translated);
