// Says in words what a crash was.
#pragma once

#include "analysis/crashes/crash.h"

// Fills in `title` and `headline`. `blamed` is from crash_find_cause.
void crash_word(const struct profile *profile, struct crash *crash, const stack_frames *blamed,
				struct fp_strings *strings);
// Returns "thread 812 (planner)". The caller frees it.
char *crash_thread_name(const struct profile *profile, const struct crash *crash, size_t thread);
