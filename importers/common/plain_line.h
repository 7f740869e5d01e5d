// Lines as a terminal's capture holds them.
#pragma once

#include <fieldprof/array.h>
#include <fieldprof/cursor.h>

typedef FP_ARRAY(uint8_t) line_buffer;

// Returns the line without the escape sequences that colour it, and with spaces for the no-break spaces of
// text that was pasted from a web page. It may lie in `buffer` until the next call.
struct fp_cursor plain_line(struct fp_cursor line, line_buffer *buffer);
