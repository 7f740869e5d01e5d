// Measures how much of a selection is unnamed or truncated, and in which modules. trust.c turns that into caveats.
#pragma once

#include "analysis/selection.h"

#define TRUNCATION_KINDS (FP_CUT_NOT_DUMPED + 1)

struct module_weights {
	uint64_t self, unnamed_self;
	uint64_t unnamed_callers; // an upper bound: a stack may enter the module more than once
	uint64_t truncated_here[TRUNCATION_KINDS];
	uint64_t unnamed_findings;
	int64_t last_finding; // of those
	uint64_t unnamed_crashes, last_crash;
	bool is_on_stacks;
	bool is_go;                               // some of its code on the stacks was written in Go
	bool lacks_segments;                      // some file offset could not be turned into an address
	bool lacks_address, has_inferred_address; // where the tool gave no load address
};

struct trust_weights {
	const struct selection *selection;
	struct module_weights *modules; // by id; the caller's to free
	uint64_t cut[TRUNCATION_KINDS];
	bool has_findings;
	uint64_t crashes;
	// The stacks of crashes that are truncated, and the module in which the last of those ends.
	struct {
		uint64_t crashed_threads, other_threads;
		uint32_t module;
	} crash_cuts[TRUNCATION_KINDS];
};

struct trust_weights trust_weigh(const struct selection *selection);
