// Decides what kind of bug a crash shows, and which frames are to blame.
#pragma once

#include "analysis/crashes/crash.h"

// Fills in `cause`, `culprit` and `site`. The waits must have been found. `blamed` gets the culprit's frames from the
// first that matters: without a crash handler's or the kernel's reporting code, and of a recursion just one round.
// Returns whether those frames end too soon, because the stack is truncated.
bool crash_find_cause(const struct profile *profile, struct crash *crash, stack_frames *blamed);
// Returns the condition in the message of a failed assertion, or nothing.
struct fp_bytes assertion_condition(const char *message);
// Returns a stable name for scripts, such as "null-pointer".
const char *crash_cause_name(enum crash_cause cause);
