// The interned locations and stacks of a sink.
#pragma once

#include "index/sink/state.h"
#include "unwind/unwind.h"

#define LAST_CUT FP_CUT_NOT_DUMPED

struct sink_location {
	uint64_t address;
	fp_module module;
	uint8_t kind;
	bool is_caller;
	uint32_t first_name, name_count;
};

struct sink_stack {
	fp_stack callers;
	fp_location location;
	uint64_t hash; // of all its locations
};

struct sink_stacks {
	FP_ARRAY(struct sink_stack) all;
	FP_ARRAY(struct sink_location) locations;
	FP_ARRAY(struct fp_name) names;
	// What the unwinder knows of a location. There are few distinct sites, so these arrays stay in the processor's
	// cache.
	FP_ARRAY(struct site) sites;
	FP_ARRAY(uint32_t) site_by_location; // index + 1; 0 or absent until it is asked for
	struct fp_map site_ids, stack_ids, location_ids, named_location_ids;
	fp_stack cut_roots[LAST_CUT + 1]; // 0 until used
};

void sink_stacks_stop(struct sink_stacks *stacks);
void sink_stacks_destroy(struct sink_stacks *stacks);

// Returns the location without names that has this address.
fp_location sink_location(struct fp_sink *sink, fp_module module, enum fp_address_kind kind, uint64_t address,
						  bool is_caller);

struct frames_on_root {
	fp_stack root;
	const fp_location *locations; // leaf first
	size_t depth;
};

struct hashed_frame {
	uint64_t hash; // of the stack that ends in it
	fp_location location;
};

// Prepares the frames for sink_push_frames, and starts to fetch what that will look at.
void sink_hash_frames(const struct fp_sink *sink, struct frames_on_root frames, struct hashed_frame *hashed);
// Does what fp_push_frame does for each frame, but with one look-up for a stack that is already known.
fp_stack sink_push_frames(struct fp_sink *sink, fp_stack root, const struct hashed_frame *frames, size_t depth);
// Sets the sink's `refusal` if a stack is deeper than the limit.
void sink_check_depth(struct fp_sink *sink);
