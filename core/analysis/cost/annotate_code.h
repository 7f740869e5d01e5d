// Cost by instruction.
#pragma once

#include "analysis/selection.h"
#include "index/module_code.h"

struct annotated_instruction {
	uint64_t address;
	const char *text;
	const char *file; // with `line`, of the innermost inlined function; NULL if not known
	uint32_t line;
	uint64_t samples, self, total;
};

// One physical function.
struct annotated_code {
	uint32_t module;
	const char *function; // NULL for a range of code without a name
	const char *title;
	FP_ARRAY(struct annotated_instruction) instructions;
	const char *lack; // why there are none
};

struct code_annotation {
	FP_ARRAY(struct annotated_code) functions; // the heaviest first
	size_t left_out;
	struct fp_strings strings;
};

// Annotates the functions that match `function` or have it inlined, or all functions if it is NULL. Fails if there is
// no disassembler.
struct fp_error *annotate_code(const struct selection *selection, const char *function, size_t limit,
							   struct code_finder *finder, struct code_annotation *annotation);
void code_annotation_deinit(struct code_annotation *annotation);
