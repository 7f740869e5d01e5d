// The executable segments of a binary: the only way from a file offset to an ELF address.
#pragma once

#include <fieldprof/array.h>

#include <stdbool.h>
#include <stdint.h>

struct segment {
	uint64_t offset, address, size;
};

typedef FP_ARRAY(struct segment) segment_list;

bool segments_address(const segment_list *segments, uint64_t offset, uint64_t *address);
bool segments_offset(const segment_list *segments, uint64_t address, uint64_t *offset);
void segments_copy(segment_list *to, const segment_list *from);
// Segments are written as "OFFSET:ADDRESS:SIZE,..." in hex, in bundles and in indexes. An empty list is NULL.
char *segments_format(const segment_list *segments);
void segments_parse(segment_list *segments, const char *text);
// A debug file keeps its segments' addresses and sizes but not their offsets. This recovers them from the maps that
// the program had (`offset` and `size` of each), if exactly one reading fits.
bool segments_from_maps(const segment_list *of_debug_file, const segment_list *maps, segment_list *segments);
// Returns whether two files have segments of the same sizes, wherever those lie.
bool segments_have_same_sizes(const segment_list *a, const segment_list *b);
