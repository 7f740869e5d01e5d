// Stalls and their causes in words, for the command, the summary and the page. The results last as long as `strings`.
#pragma once

#include "analysis/sched/stall.h"

// Returns a sentence such as "control slept for 42.2 ms in "read state"", without its full stop.
const char *stall_text(const struct profile *profile, const struct stall *stall, struct fp_strings *strings);
// Returns words such as "priority inversion: it waited for logger, which mapper (nice 0) kept off CPU 0".
const char *stall_cause_text(const struct profile *profile, const struct stall *stall, struct fp_strings *strings);
// Does the same for any part of the victim's time.
const char *blame_part_text(const struct profile *profile, const struct blame_part *part, struct fp_strings *strings);
// Returns "parse (app.c:31)" for the stack's own frame, or else the kernel function that waits; NULL if it has neither.
const char *stack_site_text(const struct profile *profile, uint32_t stack, struct fp_strings *strings);
