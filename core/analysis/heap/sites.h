// Groups a heap's stacks by allocation site: the line of the user's own code that asked for the memory.
#pragma once

#include "analysis/heap/heap.h"

// Set `profile`, and zero the rest.
struct heap_sites {
	const struct profile *profile;
	stack_frames frames; // of each site; zeroed for allocations without a stack
	struct fp_map by_stack, by_place, lines;
};

// Returns the index of the stack's site in `frames`.
uint32_t heap_site_of(struct heap_sites *sites, uint32_t stack);
void heap_sites_deinit(struct heap_sites *sites);

struct site_difference {
	struct stack_frame site;
	uint64_t before, after;
};

typedef FP_ARRAY(struct site_difference) site_differences;

// Lists the sites whose bytes differ between two detailed snapshots, the largest gain first.
void heap_compare_snapshots(const struct heap *heap, const struct heap_snapshot *before,
							const struct heap_snapshot *after, site_differences *differences);
