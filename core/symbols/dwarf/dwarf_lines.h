// Line programs. libdw sorts the rows of all sequences into one table, where those of a function that the linker
// discarded land on live code; this keeps sequences apart.
#pragma once

#include <fieldprof/array.h>
#include <fieldprof/cursor.h>

#include <elfutils/libdw.h>

struct line_program {
	unsigned version;
	FP_ARRAY(const uint8_t *) md5s; // by file number, 16 bytes each; empty unless the compiler gave them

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

typedef void line_visitor(void *context, const struct line_range *range);

// Returns false if the unit has no line program, or its header is damaged. `lines` is .debug_line.
bool line_program_open(struct fp_cursor lines, Dwarf_Die *unit, struct line_program *program);
void line_program_run(const struct line_program *program, line_visitor *visit, void *context);
void line_program_deinit(struct line_program *program);
