// Reads an index's losses, markers and heap snapshots. Ids have been checked against the profile, and strings are
// interned in the table that the caller gives.
#pragma once

#include "index/read/profile.h"

struct loss_row {
	uint32_t bundle_id, run; // `run` is 0 if the loss concerns the whole input
	const char *bundle;
	struct fp_loss loss;
};

typedef FP_ARRAY(struct loss_row) loss_rows;

// Appends the losses in the order of import.
void read_losses(const struct profile *profile, struct fp_strings *strings, loss_rows *losses);

struct marker {
	uint32_t run, thread;
	const char *kind, *name;
	int64_t time, duration;
};

typedef FP_ARRAY(struct marker) marker_list;

// Appends the markers by thread, then by time, the longer first. Times are on the run's clock.
void read_markers(const struct profile *profile, struct fp_strings *strings, marker_list *markers);

struct heap_allocation {
	uint32_t stack; // its innermost frame called the allocator
	uint64_t bytes;
};

struct heap_snapshot {
	uint32_t number;
	uint64_t time;                // in the run's "time_unit"
	uint64_t heap, extra, stacks; // bytes asked for, the allocator's overhead, and the threads' stacks
	bool is_peak, is_detailed;    // only detailed ones have allocations
	FP_ARRAY(struct heap_allocation) allocations;
};

typedef FP_ARRAY(struct heap_snapshot) snapshot_list;

void read_heap_snapshots(const struct profile *profile, uint32_t run, snapshot_list *snapshots);

struct heap_run {
	uint32_t run, thread;
	uint64_t largest; // total of any snapshot
};

// Returns an element for each run id, zeroed where the run has no snapshots. The caller frees it.
struct heap_run *read_heap_runs(const struct profile *profile);
