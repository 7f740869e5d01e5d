// The stacks that ftrace logs, as kernel addresses.
#pragma once

#include <fieldprof/array.h>
#include <fieldprof/importer.h>

// Zero it except for the first two members.
struct kernel_stacks {
	struct fp_sink *sink;
	struct fp_bytes kallsyms; // if the trace carries its own; else the core looks for a file
	bool is_mapped;
	FP_ARRAY(uint64_t) chain;
};

// `addresses` holds at least `depth` words, the innermost first.
fp_stack kernel_stack_of(struct kernel_stacks *stacks, struct fp_cursor addresses, uint64_t depth, unsigned word_size);
void kernel_stacks_deinit(struct kernel_stacks *stacks);
