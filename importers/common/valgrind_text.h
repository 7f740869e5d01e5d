// The pieces of text that all of Valgrind's tools write alike.
#pragma once

#include "common/text.h"

#include <fieldprof/input.h>

// A line that Valgrind wrote, without its "==PID== " and whatever a console or the program put in front of that.
struct log_line {
	int32_t pid;
	bool is_for_user; // "==", as opposed to the "--" of verbose output
	struct fp_cursor text;
};

bool log_line_parse(struct fp_cursor line, struct log_line *parsed);
// The line without the colour codes that a terminal's log may have at either end.
struct fp_cursor without_colour(struct fp_cursor line);
// Whether the file's head holds any such line.
bool is_valgrind_log(struct fp_file *file);
// The head of a file that could be text: a binary may hold any of the phrases that importers look for.
struct fp_bytes text_head(struct fp_file *file);

// A decimal number whose digits may be grouped by commas.
bool read_grouped_number(struct fp_cursor *cursor, uint64_t *number);
// The table's copy, without blanks at either end; NULL for nothing.
const char *intern_bytes(struct fp_strings *texts, struct fp_bytes bytes);

// A frame as Valgrind gives it. Texts are interned, and NULL where it gave none.
struct raw_frame {
	uint64_t ip;
	const char *object, *function, *file;
	uint32_t line;
};

typedef FP_ARRAY(struct raw_frame) raw_frames;

// "0x4004E2: main (test.c:16)" or "0x10A9F4: ??? (in /opt/app)".
bool raw_frame_parse(struct fp_cursor text, struct fp_strings *texts, struct raw_frame *frame);
