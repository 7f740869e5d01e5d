// Line programs. libdw sorts the rows of all sequences into one table, where those of a function that the linker
// discarded land on live code; this keeps sequences apart.
#pragma once

#include "symbols/dwarf/line_files.h"

#include <elfutils/libdw.h>

struct line_sections {
	struct fp_cursor lines;
	struct line_strings strings;
};

struct line_program {
	struct line_files files;
	struct fp_cursor code;
	struct fp_bytes operand_counts;
	uint8_t step, line_range;
	int8_t line_base;
};

// The addresses from `low` up to `high` belong to one line.
struct line_range {
	uint64_t low, high, file;
	uint32_t line;
};

// Returns whether it wants more.
typedef bool line_visitor(void *context, const struct line_range *range);

struct line_sections line_sections_of(Dwarf *dwarf);
// Returns false if the unit has no line program, or its header is damaged.
bool line_program_open(const struct line_sections *sections, Dwarf_Die *unit, struct line_program *program);
void line_program_run(const struct line_program *program, line_visitor *visit, void *context);
void line_program_deinit(struct line_program *program);
