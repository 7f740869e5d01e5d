// Puts records in time order. The file interleaves stretches of each CPU's ring, so a sample can come before the
// map that it needs.
#pragma once

#include "stream.h"

#include <fieldprof/array.h>

struct queued {
	uint64_t time;
	struct fp_bytes record;
	struct slice *slice;
};

struct order {
	FP_ARRAY(struct queued) queue;
	uint64_t held_bytes;
	uint64_t latest, latest_at_last_round;
	void (*deliver)(void *context, struct fp_bytes record);
	void *context;
};

// Holds a reference to the slice until the record is delivered.
void order_add(struct order *order, uint64_t time, struct fp_bytes record, struct slice *slice);
// Every ring has been read once more, so nothing older than the previous round's newest record is still to come.
void order_end_round(struct order *order);
// For files without rounds: makes room by delivering about the older half.
void order_shed(struct order *order);
void order_finish(struct order *order);
