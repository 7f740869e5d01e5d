// How much of the board's CPUs a selection used, against the length of its recording.
#pragma once

#include "analysis/selection.h"

// Returns a sentence such as "app used 0.9 of 2 cores for 10.0 s", or NULL if the event or the input cannot tell. The
// caller frees it.
char *cpu_use_sentence(const struct selection *selection);
// Returns the weight that one busy CPU gains in a nanosecond, or 0 if the event or the input cannot tell.
double weight_per_cpu_nanosecond(const struct selection *selection);
// Returns the nanoseconds of the run that the time filter leaves; 0 if the run has no times.
uint64_t selected_length(const struct selection *selection, const struct run *run);
