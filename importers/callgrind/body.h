// The lines of a profile that follow its header: names, positions, costs and calls.
#pragma once

#include "callgrind/costs.h"

enum name_table { OBJECTS, FILES, FUNCTIONS, NAME_TABLES };

// Set `run` and `texts`, and zero the rest.
struct body {
	struct callgrind_run *run;
	struct fp_strings *texts;
	bool has_lines;      // positions have them; the run knows whether they have addresses
	struct fp_map names; // ids in `texts`, by number and table
	struct place place, callee;
	const char *function_file; // to which "fn=" returns from an inlined file
	bool has_callee_object, has_callee_file;
	bool is_in_call; // the next cost is that of `calls` calls
	uint64_t calls;
	uint64_t sums[MOST_EVENTS]; // of self costs
	uint64_t undefined_names;
};

// Returns false if the line is none of the body's, or is malformed.
bool body_take_line(struct body *body, struct fp_cursor line);
// Reads as many costs as there are events. Those that are left out are 0.
bool read_costs(struct fp_cursor line, size_t count, uint64_t *costs);
