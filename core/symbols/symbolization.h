// The frames that a batch of addresses resolved to.
#pragma once

#include <fieldprof/importer.h>
#include <fieldprof/map.h>

// One address: `count` frames from `first`, the innermost inlined function first.
struct named_address {
	uint64_t address;
	uint32_t first, count;
	uint64_t range_start; // of code that has no name: where its entry in the unwind table starts, or 0
};

// Both strings belong to the symbolization.
struct source_checksum {
	const char *path, *md5;
};

struct symbolization {
	FP_ARRAY(struct named_address) addresses;   // the caller fills in `address`, in ascending order
	FP_ARRAY(struct fp_name) frames;            // functions as in the symbol table
	FP_ARRAY(struct source_checksum) checksums; // of the frames' files, where DWARF 5 has them
	bool is_ada;                                // the module is an Ada program, though no source file's name shows it
	struct fp_strings strings;
};

static inline void symbolization_deinit(struct symbolization *symbolization)
{
	FP_ARRAY_FREE(&symbolization->addresses);
	FP_ARRAY_FREE(&symbolization->frames);
	FP_ARRAY_FREE(&symbolization->checksums);
	fp_strings_deinit(&symbolization->strings);
}
