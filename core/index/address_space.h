// The code that one process has mapped.
#pragma once

#include <fieldprof/array.h>
#include <fieldprof/importer.h>

struct code_map {
	uint64_t start, last; // both inclusive, so that a map can reach the top of memory
	uint64_t offset;
	fp_module module;
};

struct address_space {
	FP_ARRAY(struct code_map) maps; // sorted, not overlapping
	uint32_t version;               // equal versions mean equal maps
};

// Replaces whatever `map` overlaps; one with no module only does that. False if nothing changed.
bool address_space_map(struct address_space *space, struct code_map map);
const struct code_map *address_space_find(const struct address_space *space, uint64_t address);
void address_space_copy(struct address_space *to, const struct address_space *from);
