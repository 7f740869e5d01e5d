// The table that every Go program carries for its own tracebacks (.gopclntab). Stripping leaves it in place.
#pragma once

#include "symbols/elf/symtab.h"

struct go_table;

// NULL if the binary has no such table, or one of an unknown version. The binary must outlive the result.
struct go_table *go_table_open(const struct elf_file *binary);
void go_table_add_functions(const struct go_table *table, symtab *symbols);

struct go_line {
	struct fp_bytes file;
	uint32_t line;
};

// In inlined code, this is the line of the innermost function. Returns false if the table has none.
bool go_table_line(const struct go_table *table, uint64_t address, struct go_line *line);

struct go_frame {
	int32_t size;        // how far the stack pointer has moved since the function was entered
	bool is_outermost;   // goroutines or threads start here
	bool switches_stack; // the function calls others on another stack
};

bool go_table_frame(const struct go_table *table, uint64_t address, struct go_frame *frame);
