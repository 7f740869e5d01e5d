// The wording that all formats of crashes share. The results are not yet made printable.
#pragma once

#include "analysis/crashes/crashes.h"

// Returns the time in UTC, as in "2026-03-03T10:00:01Z"; NULL for 0. The caller frees it.
char *crash_time_text(int64_t time);
// Returns "a, b and 3 more", or NULL if there are none. The caller frees it.
char *names_text(const struct fp_strings *names, size_t most);
// Returns a sentence about the signal, the thread, and where the crash is recorded. The caller frees it.
char *crash_circumstances(const struct profile *profile, const struct crash *crash);
// Returns "waits for a mutex that thread 12 holds", or NULL. The caller frees it.
char *crash_wait_text(const struct profile *profile, const struct crash *crash, size_t thread);
// Appends a line per frame of the thread. Unless `is_whole`, recursion is folded, and the runtime's frames are left out
// where they are the innermost or the outermost.
void crash_stack_lines(const struct profile *profile, const struct fp_crash_thread *thread, bool is_whole,
					   bool full_names, struct fp_strings *strings, string_list *lines);
