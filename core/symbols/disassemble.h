// Instructions as text, from the first of objdump and llvm-objdump that knows the architecture, or $FIELDPROF_OBJDUMP.
#pragma once

#include "symbols/module_files.h"

struct instruction {
	uint64_t address;
	const char *text;
};

typedef FP_ARRAY(struct instruction) instruction_list;

// Appends the instructions of a function in ascending order. `files` must include the binary. The texts go into
// `strings`.
struct fp_error *disassemble(struct module_files *files, const struct symbol *function, struct fp_strings *strings,
							 instruction_list *code);
