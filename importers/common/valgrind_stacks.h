// From Valgrind's frames to the core's stacks: inlined frames are grouped, and each address is put in its object.
#pragma once

#include "common/load_map.h"

#include <fieldprof/importer.h>

// A builder serves one run. Set `sink` and `depth_limit`, and zero the rest.
struct stack_builder {
	struct fp_sink *sink;
	load_list loads;  // of the process whose stacks come next
	bool lacks_loads; // that process has too many
	size_t depth_limit;
	bool is_arm;
	FP_ARRAY(struct stack_site) sites;
	struct fp_map modules, corrected, undecided;
	uint64_t blind_stacks, short_stacks, unmapped_stacks;
};

enum stack_trait {
	STACK_STARTS_AT_CALL = 1, // its first frame is a caller too
	STACK_NAMED_LATE = 2,     // Valgrind named it after whatever lay at its addresses later on
	STACK_IS_PARTIAL = 4,     // it is not meant to reach the start of its thread
};

struct built_stack {
	fp_stack whole;
	fp_stack of_program; // without Valgrind's own malloc and the like on top
};

// Makes the stacks that follow those of process `pid`.
void stack_builder_enter(struct stack_builder *builder, const struct load_map *map, int32_t pid);
// `frames` has the innermost first. They are put on top of `root`, which may be 0.
struct built_stack stack_build(struct stack_builder *builder, const struct raw_frame *frames, size_t count,
							   unsigned traits, fp_stack root);
// Counts what was wrong with the run's stacks.
void stack_builder_report(const struct stack_builder *builder);
void stack_builder_deinit(struct stack_builder *builder);
// Counts the loss of a run in which Valgrind replaced no allocation function.
void count_no_allocations(struct fp_sink *sink);
