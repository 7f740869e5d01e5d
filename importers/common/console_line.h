// Undoes what a console, a journal or an editor may have done to a line of a tool's output.
#pragma once

#include "common/valgrind_text.h"

// Returns the line without colour codes, a log's prefix, and blanks at either end.
static inline struct fp_cursor console_line(struct fp_cursor line)
{
	line = without_colour(line);
	fp_skip_log_prefix(&line);
	line = without_colour(line);
	return fp_cursor_over(fp_bytes_trim(fp_rest(&line)), false);
}
