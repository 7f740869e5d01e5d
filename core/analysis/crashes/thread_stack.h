// Reads the stack of one thread of a crash.
#pragma once

#include "analysis/crashes/crash.h"

// Replaces `frames` with the thread's, without the marks of a truncated stack. Returns the mark that says why it is
// truncated, such as "[binary missing]", or NULL. Frame filters apply only with `is_shown`.
const char *thread_frames(const struct profile *profile, uint32_t stack, bool is_shown, stack_frames *frames);
// Returns whether the frame, of the thread's `stack`, was found by a guess and not by an unwind table.
bool frame_is_guessed(const struct profile *profile, const struct fp_crash_thread *thread,
					  const struct stack_frame *frame);
bool is_signal_mark(const struct stack_frame *frame);
// Returns the own site, or else the innermost frame that is code, or NULL.
const struct stack_frame *best_site(const stack_frames *frames);
// Returns the name of the library function that the own site called, or NULL.
const char *called_by_site(const stack_frames *frames);

// A run of frames in which the same functions follow each other again and again.
struct recursion {
	size_t period, length; // in frames; both 0 if there is none
};

// Finds the one that starts at frame `first`.
struct recursion recursion_at(const stack_frames *frames, size_t first);
