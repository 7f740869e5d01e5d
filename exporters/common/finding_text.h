// The wording that all formats of findings share. The results are not yet made printable.
#pragma once

#include "analysis/findings/findings.h"
#include "analysis/trust.h"
#include "symbols/sources.h"

// All that a format needs to write findings.
struct findings_report {
	const struct findings *findings;
	const struct trust *trust;
	struct sources *sources; // NULL leaves excerpts out of a document
	const struct source_options *source_options;
	const char *command; // that shows more, if it is not `findings`
};

// Returns the message without the parts that mean nothing outside the tool's own log.
char *finding_message(const struct finding *finding);
// Returns the function, else where it is: "0x11a4".
char *frame_function_text(const struct stack_frame *frame, bool is_short);
// Returns "FILE:LINE", else the module, else "?".
char *frame_place_text(const struct stack_frame *frame, bool is_short);
// Appends one line per frame, from the own frame outwards. The first line says what that frame called.
void stack_lines_from_own(const struct profile *profile, uint32_t stack, struct fp_strings *strings,
						  string_list *lines);
// Appends each stack under its title: with `is_short` as above, and else with every frame.
void finding_stack_lines(const struct profile *profile, const struct finding *finding, bool is_short,
						 struct fp_strings *strings, string_list *lines);
// Returns the file on this host if it was found there, else the path as it was compiled.
const char *source_path_here(const struct findings_report *report, const char *file);
