// Works out which threads of a crash wait for which.
#pragma once

#include "analysis/crashes/crash.h"

// Fills in `awaited` and `cycle`. Of several deadlocks, the cycle is the first.
void crash_find_waits(const struct profile *profile, struct crash *crash);
// Returns the thread that most others wait for, directly or not, and that waits for none; or NO_THREAD. A thread that
// is only being joined holds nobody up.
size_t crash_main_blocker(const struct crash *crash);
