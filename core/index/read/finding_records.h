// Reads an index's findings, one record per report of a tool, and the kinds that importers declared.
#pragma once

#include "index/read/profile.h"

struct finding_stack {
	const char *title; // NULL for the first
	uint32_t stack;    // for stack_expand; 0 for a remark without one
};

typedef FP_ARRAY(struct finding_stack) finding_stacks;

struct finding_record {
	uint32_t run, thread;
	const struct fp_finding_kind *kind;
	const char *what;
	struct fp_finding_details details;
	uint64_t count, bytes, indirect_bytes, blocks;
	finding_stacks stacks;
};

// The kinds are indexed by their ids. Those of unused ids have no name.
typedef FP_ARRAY(struct fp_finding_kind) finding_kinds;
// The visitor takes over the record's `stacks`.
typedef void finding_visitor(void *context, struct finding_record *record);

// Both intern their strings in `strings`.
void read_finding_kinds(const struct profile *profile, struct fp_strings *strings, finding_kinds *kinds);
// Visits the records in the order of import. They point into `kinds`.
void read_findings(const struct profile *profile, const finding_kinds *kinds, struct fp_strings *strings,
				   finding_visitor *visit, void *context);

// Visits every stack of every finding. `finding` is the same for the stacks of one finding, which are consecutive.
typedef void finding_stack_visitor(void *context, int64_t finding, uint32_t run, uint32_t thread, uint32_t stack);
void read_finding_stacks(const struct profile *profile, finding_stack_visitor *visit, void *context);
