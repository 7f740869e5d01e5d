// Chooses the event that a selection sums.
#pragma once

#include "analysis/selection.h"

// Sets `events`, `event` and all that goes with it. The runs must have been chosen.
struct fp_error *selection_choose_event(struct selection *selection);
