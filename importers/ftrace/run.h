// What all of ftrace's formats say about a run besides its events.
#pragma once

#include "common/tracepoints/scheduler.h"

// Fails for a clock that does not count nanoseconds. `clocks` is a name, or a list with one in brackets.
struct fp_error *check_clock(struct fp_bytes clocks);
// Counts an incomplete trace.
void count_damage(struct fp_sink *sink, uint64_t count, const char *what);
// Reports what was lost or never recorded, and finishes the scheduler.
void finish_run(struct scheduler *scheduler);
