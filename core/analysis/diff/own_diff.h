// How the cost of each own function changed, with library and kernel cost charged to the own caller.
#pragma once

#include "analysis/cost/hot_sites.h"
#include "analysis/diff/cost_diff.h"
#include "analysis/frames/frame_filter.h"

struct filtered_side {
	struct profile profile; // borrows all but its stack map
	struct selection selection;
};

// It must not be moved.
struct own_diff {
	struct filtered_side own[SIDES], whole[SIDES]; // without and with the frames that are not own
	struct cost_diff costs;
	struct hot_sites sites[SIDES];
	struct fp_map site_numbers; // by a name of `costs`, and side
};

// Adds stacks to both profiles, which leaves their selections as they are.
struct fp_error *own_diff_compute(struct profile *const profiles[SIDES],
								  const struct selection *const selections[SIDES], const struct frame_filter *frames,
								  struct cost_diff_options options, struct own_diff *diff);
// Returns the function's costliest line and what it calls, on the side where it costs more. May return NULL.
const struct hot_site *own_diff_site(const struct own_diff *diff, const struct function_change *change);
void own_diff_deinit(struct own_diff *diff);
