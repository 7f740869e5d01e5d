// Reads the weights of an index: totals, timed samples and arcs. Every id has been checked against the profile.
#pragma once

#include "index/read/profile.h"

struct cost {
	uint32_t event, thread, stack;
	int32_t cpu;             // -1 if not known
	uint32_t task;           // an id in a selection's `tasks.names`; 0 unless its filter concerns tasks
	uint32_t recorded_stack; // in a selection: `stack` as it was before the frame filters
	uint64_t samples, weight;
};

// `time` is on the run's clock, and 0 for a total.
typedef void sample_visitor(void *context, const struct cost *sample, int64_t time);

// Both visit their rows in the order of import.
void read_totals(const struct profile *profile, sample_visitor *visit, void *context);
void read_samples(const struct profile *profile, sample_visitor *visit, void *context);

struct arc_row {
	struct cost cost; // without a stack
	const struct location *caller, *callee;
};

typedef void arc_visitor(void *context, const struct arc_row *arc);

void read_arcs(const struct profile *profile, arc_visitor *visit, void *context);
