// The pieces of text that all of Valgrind's tools write alike.
#pragma once

#include "common/text.h"

#include <fieldprof/input.h>

#define MEMCHECK_BANNER "Memcheck, a memory error detector"

// Who speaks in a line, as the marks around its pid show.
enum log_channel {
	LOG_USER,    // "==": Valgrind's reports
	LOG_VERBOSE, // "--": what -v adds
	LOG_CLIENT,  // "**": the program, through VALGRIND_PRINTF
};

// A line that Valgrind wrote, without its "==PID== " and whatever a console or the program put in front of that.
struct log_line {
	int32_t pid;
	enum log_channel channel;
	struct fp_cursor text;
};

bool log_line_parse(struct fp_cursor line, struct log_line *parsed);
// The line without the colour codes that a terminal's log may have at either end.
struct fp_cursor without_colour(struct fp_cursor line);
// Whether the file's text holds any line of Valgrind's own.
bool is_valgrind_log(struct fp_file *file);
// Whether the line, or anything in the text, is the banner of one of Valgrind's tools other than Memcheck.
bool is_other_tools_banner(struct fp_bytes line);
bool has_other_tools_banner(struct fp_bytes text);
// Reads "ERROR SUMMARY: 19 errors from 15 contexts".
bool read_error_summary(struct fp_cursor text, uint64_t *errors, uint64_t *contexts);

// Reads a decimal number whose digits may be grouped by commas.
bool read_grouped_number(struct fp_cursor *cursor, uint64_t *number);
// Returns the table's copy, without blanks at either end; NULL for nothing.
const char *intern_bytes(struct fp_strings *texts, struct fp_bytes bytes);

// A frame as Valgrind gives it. Texts are interned, and NULL where it gave none.
struct raw_frame {
	uint64_t ip;
	const char *object, *function, *file;
	uint32_t line;
};

typedef FP_ARRAY(struct raw_frame) raw_frames;

// Parses "0x4004E2: main (test.c:16)" or "0x10A9F4: ??? (in /opt/app)".
bool raw_frame_parse(struct fp_cursor text, struct fp_strings *texts, struct raw_frame *frame);
// Whether the frame is in one of Valgrind's replacements for library functions.
bool raw_frame_is_valgrinds(const struct raw_frame *frame);
