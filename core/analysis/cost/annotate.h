// Cost by source line, with the source beside it.
#pragma once

#include "analysis/selection.h"
#include "symbols/sources.h"

struct line_cost {
	uint32_t line;
	uint64_t samples, self;
	uint64_t total; // with all that the line called or inlined, once however deep the recursion
};

// An annotated file is one source file as one module was compiled from it, or the part of it that is one function.
struct annotated_file {
	uint32_t module;
	const char *path, *function; // `function` is NULL for a whole file
	uint64_t self, total;
	FP_ARRAY(struct line_cost) lines; // those with cost, in order
	const struct source_text *text;   // NULL if it was not found
	bool is_too_short;                // it lacks a line that has cost, so it has changed
};

struct annotation {
	FP_ARRAY(struct annotated_file) files; // the heaviest first
	size_t left_out;                       // files beyond the limit
	uint64_t without_lines;                // self weight that no line can show
	bool has_match;                        // some frame is of the function that was asked for
};

// Sums the cost per source line. A `function` (as name_matches takes it) keeps only the matching frames, and NULL keeps
// all. A `limit` of 0 keeps all files. The source texts belong to `sources`.
void annotate_compute(const struct selection *selection, const char *function, size_t limit, struct sources *sources,
					  struct annotation *annotation);
void annotation_deinit(struct annotation *annotation);

// Returns the source of a frame, with what the index knows of its build and checksum. NULL if it is not found.
const struct source_text *source_of_module(const struct profile *profile, struct sources *sources, uint32_t module,
										   const char *path);
