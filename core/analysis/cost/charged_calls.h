// Charges library cost to own functions in a profile that has calls with inclusive costs, but no stacks.
#pragma once

#include "analysis/selection.h"

// Whether the selection has such calls, and all of them.
bool can_charge_calls(const struct selection *selection);
// Restates the selection's costs, with the same sum. Each call that leaves own code becomes a stack of its two ends,
// with the call's inclusive cost. The stacks are added to `profile`, which has the same ids as the selection's. They
// have not been through the frame filters.
void charge_calls(struct profile *profile, const struct selection *selection, cost_list *costs);

// A selection with those costs, for a profile that must not change. It borrows from the original, and must not be
// moved.
struct charged_selection {
	struct profile profile;
	struct selection selection;
};

void charged_selection_init(struct charged_selection *charged, const struct selection *original);
void charged_selection_deinit(struct charged_selection *charged);
