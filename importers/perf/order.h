// Puts records in time order. The file interleaves stretches of each CPU's ring, so a sample can come before the
// map that it needs.
#pragma once

#include "stream.h"

#include <fieldprof/array.h>

// The time of a record that comes after all others, and is no part of the run's duration.
#define ORDER_LAST UINT64_MAX

// Records that lie next to each other, and are in order.
struct stretch {
	uint64_t time;   // of the first
	uint64_t number; // in the order of the file
	struct fp_bytes records;
	struct slice *slice;
};

struct order {
	FP_ARRAY(struct stretch) waiting, heap; // of this round, and of those before
	uint64_t stretches, held_bytes;
	uint64_t last_added, latest, latest_at_last_round, due_until;
	// Handles the first of `records` and takes it off. Returns the time of the next, if there is one.
	uint64_t (*deliver)(void *context, struct fp_bytes *records);
	void *context;
};

// Holds a reference to the slice until the record is delivered.
void order_add(struct order *order, uint64_t time, struct fp_bytes record, struct slice *slice);
// Every ring has been read once more, so nothing older than the previous round's newest record is still to come.
void order_end_round(struct order *order);
// Delivers about so many bytes of what that has made due. A little at a time keeps the reading thread busy.
void order_deliver(struct order *order, uint64_t bytes);
// For files without rounds: makes room by delivering about the older half.
void order_shed(struct order *order);
void order_finish(struct order *order);
