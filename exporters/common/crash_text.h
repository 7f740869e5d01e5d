// The wording that all formats of crashes share. The results are not yet made printable.
#pragma once

#include "analysis/crashes/crashes.h"

// Returns the time in UTC, as in "2026-03-03T10:00:01Z"; NULL for 0. The caller frees it.
char *crash_time_text(int64_t time);
// Returns "a, b and 3 more", or NULL if there are none. The caller frees it.
char *names_text(const struct fp_strings *names, size_t most);
// Returns a sentence about the signal, the thread, and where the crash is recorded. The caller frees it.
char *crash_circumstances(const struct profile *profile, const struct crash *crash);
// Returns "Stack of thread 12 (logger)", and what it waits for or in. The caller frees it.
char *crash_stack_title(const struct profile *profile, const struct crash *crash, size_t thread);

struct shown_frame {
	struct stack_frame frame;
	bool is_guessed;
	size_t folded; // the frames of a recursion that are left out after this one
};

struct shown_stack {
	FP_ARRAY(struct shown_frame) frames; // the innermost first
	const char *called; // the function that the first frame called, if the frames above it are left out
	const char *ending; // says why the stack ends early or is missing; or NULL
};

// Unless `is_whole`, recursion is folded, and the kernel's frames and the runtime's innermost and outermost ones are
// left out. The caller frees the frames.
struct shown_stack crash_shown_stack(const struct profile *profile, const struct fp_crash_thread *thread,
									 bool is_whole);
// Appends a line per frame of that stack.
void crash_stack_lines(const struct shown_stack *stack, bool full_names, struct fp_strings *strings,
					   string_list *lines);
