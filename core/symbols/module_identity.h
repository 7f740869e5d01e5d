// Everything that is known about which build a module was. The index keeps it, so that symbols can be searched for
// again later.
#pragma once

#include "symbols/elf/segments.h"

#include <fieldprof/importer.h>

// What the collector said of the file that it packed under the module's path.
enum packed_state { PACKED_UNKNOWN, PACKED_UNCHANGED, PACKED_CHANGED };

// Strings are borrowed.
struct module_identity {
	enum fp_module_kind kind;
	const char *path;
	const char *build_id; // recorded with the run, or read by the collector during it
	int64_t mtime;
	enum fp_arch arch; // the board's
	const char *anchor;
	uint64_t anchor_address;
	segment_list segments;  // as listed in the bundle, or as an earlier search found them
	segment_list code_maps; // the offset and size of a few executable mappings

	// These are known only while importing.
	enum packed_state packed;
	uint64_t device, inode, inode_generation;
	const char *board, *kernel_release;
	int64_t recorded_at; // the input's own mtime

	// These describe the binary that an earlier search found, which may be gone now.
	const char *binary_build_id, *debuglink;
	uint32_t debuglink_crc;
	bool binary_verified;
};

static inline bool is_kernel_kind(enum fp_module_kind kind)
{
	return kind == FP_MODULE_KERNEL || kind == FP_MODULE_KERNEL_MODULE;
}

static inline void module_identity_deinit(struct module_identity *identity)
{
	FP_ARRAY_FREE(&identity->segments);
	FP_ARRAY_FREE(&identity->code_maps);
}
