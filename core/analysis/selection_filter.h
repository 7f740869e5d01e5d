// What the words of a filter mean in one profile.
#pragma once

#include "analysis/selection.h"

// Chooses the runs, event, threads, CPUs, time and tasks; the costs are still to be read.
struct fp_error *selection_apply_filter(struct selection *selection);
