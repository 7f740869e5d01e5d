// A report as rows of cells, whether they are delimited or of fixed width.
#pragma once

#include <fieldprof/array.h>
#include <fieldprof/cursor.h>

struct cell {
	struct fp_bytes text; // trimmed, and without its quotes
	bool is_quoted;       // so quotes inside it are doubled
	size_t indent;
};

struct row {
	FP_ARRAY(struct cell) cells;
	bool is_malformed;
};

struct table {
	char delimiter[16];
	struct fp_bytes rule; // the line of dashes, if the columns have fixed widths
	struct fp_cursor rest;
	size_t line_number; // of the row last read
	struct fp_bytes header_line;
	struct row header;
};

// Looks among the first lines for a header: one with several cells, of which one passes `is_key`.
bool table_open(struct fp_bytes text, bool (*is_key)(struct fp_bytes title), struct table *table);
void table_deinit(struct table *table);
// Passes over empty rows and repeats of the header. A row has at least as many cells as the header.
bool table_next(struct table *table, struct row *row);
char *cell_dup(struct cell cell);
