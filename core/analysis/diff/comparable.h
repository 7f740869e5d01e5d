// A selection restated so that it can be set against one of another build. It has physical frames only, under names
// that both sides can show, and no modules, whose names hold versions. It lacks the cost that the other side could not
// have recorded, and that of outliers.
#pragma once

#include "analysis/diff/common_names.h"

// It borrows from the original, and points into itself, so it must not be moved.
struct comparable {
	struct profile profile;
	struct selection selection;
	const struct profile *original;
	bool omits_kernel, omits_user; // samples are left out by where their leaf is
};

// Copies the costs that pass the two `omits` members, which the caller has set.
void comparable_init(struct comparable *comparable, const struct selection *original);
// Whether a sample with this stack passes them.
bool comparable_admits(const struct comparable *comparable, uint32_t stack);
// Removes the costs of the events that are no longer marked in the selection's `has_event`.
void comparable_drop_events(struct comparable *comparable);
// Gives each location its common name. With `is_flat`, each stack is reduced to its leaf.
void comparable_rename(struct comparable *comparable, struct common_names *common, enum side side, bool is_flat);
void comparable_deinit(struct comparable *comparable);
