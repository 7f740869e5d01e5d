// Names the bug behind a crash, in a way that survives a rebuild, other inlining and another architecture.
#pragma once

#include "analysis/crashes/crash.h"

// Fills in the members from `signature` on. `blamed` and `is_truncated` are from crash_find_cause.
void crash_sign(const struct profile *profile, struct crash *crash, const stack_frames *blamed, bool is_truncated,
				struct fp_strings *strings);
// Returns whether a crash with a partial signature, such as the kernel's line about it gives, may be the other's bug.
bool crash_may_be(const struct crash *partial, const struct crash *other);
