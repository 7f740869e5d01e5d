// Applies the user's filter options to the runs, events and threads of one profile.
#pragma once

#include "analysis/selection.h"

// Chooses the runs, event, threads, CPUs, time and tasks; the costs are still to be read.
struct fp_error *selection_apply_filter(struct selection *selection);
