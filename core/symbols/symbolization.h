// What a batch of addresses resolved to.
#pragma once

#include <fieldprof/importer.h>
#include <fieldprof/map.h>

// One address: `count` frames from `first`, the innermost inlined function first.
struct named_address {
	uint64_t address;
	uint32_t first, count;
};

// Both are texts of the naming.
struct source_checksum {
	const char *path, *md5;
};

struct naming {
	FP_ARRAY(struct named_address) addresses;   // the caller fills in `address`, in ascending order
	FP_ARRAY(struct fp_name) frames;            // functions as in the symbol table
	FP_ARRAY(struct source_checksum) checksums; // of the frames' files, where DWARF 5 has them
	struct fp_strings texts;
};

static inline void naming_deinit(struct naming *naming)
{
	FP_ARRAY_FREE(&naming->addresses);
	FP_ARRAY_FREE(&naming->frames);
	FP_ARRAY_FREE(&naming->checksums);
	fp_strings_deinit(&naming->texts);
}
