// The copy of /proc/PID/maps at the end of a heap dump, which turns the dump's addresses into stacks.
#pragma once

#include <fieldprof/importer.h>
#include <fieldprof/map.h>

struct code_mapping {
	uint64_t start, end, offset;
	const char *path;
	fp_module module;
};

// Set `sink`, and zero the rest.
struct dump_maps {
	struct fp_sink *sink;
	struct fp_strings paths;
	const char *program; // the first file that is no library, or NULL
	FP_ARRAY(struct code_mapping) code;
	bool is_sorted;
	FP_ARRAY(uint64_t) addresses;
};

// Returns false if the line is not one of a process's maps.
bool dump_maps_take_line(struct dump_maps *maps, struct fp_cursor line);
// `addresses` are return addresses in hex, the innermost first. The allocator's own frames are left out.
fp_stack dump_maps_stack(struct dump_maps *maps, struct fp_bytes addresses);
void dump_maps_deinit(struct dump_maps *maps);
