// The errors and leaks of a selection, the worst first. What several runs have in common is one finding.
#pragma once

#include "analysis/findings/finding_kinds.h"
#include "analysis/selection.h"
#include "analysis/stack_frames.h"

// A fingerprint is a hash, in hex, of the kind and the names of the innermost frames in the user's own code. It
// survives a rebuild, shifted lines and another architecture. Findings that differ only in lines, or inside libraries,
// share one.
struct fingerprint {
	char text[17];
};

struct finding_stack {
	const char *title; // NULL for the first
	uint32_t stack;    // for stack_expand; 0 for a remark without one
};

// An occurrence is one run's record of a finding.
struct occurrence {
	uint32_t run, thread;
	uint64_t count, bytes, blocks;
};

struct finding {
	const char *kind, *what; // `what`, the stacks and the site are those of the first sighting
	enum finding_level level;
	// These are sums over the occurrences. `count` is 0 if the tool did not count; `bytes` includes `indirect_bytes`.
	uint64_t count, bytes, indirect_bytes, blocks;
	uint64_t own_bytes; // those that no other record lists: these add up
	struct fingerprint fingerprint;
	uint32_t ordinal; // from 1, among the findings with this fingerprint
	bool is_named;    // else addresses stand in for names, and the fingerprint holds for this build only
	// The first frame in the user's own code, or failing that the best there is; zeroed if there is no stack.
	struct stack_frame site;
	FP_ARRAY(struct finding_stack) stacks;
	FP_ARRAY(struct occurrence) occurrences;
};

struct findings {
	const struct profile *profile;
	FP_ARRAY(struct finding) all;
	size_t run_count;                                          // chosen runs that were checked for errors
	bool has_leak_check;                                       // any of them was checked for leaks too
	size_t suppressed;                                         // records
	uint64_t lost_bytes, possibly_lost_bytes, reachable_bytes; // each byte once
	struct fp_strings strings;
};

// A filter drops records before they are merged and summed.
struct finding_filter {
	bool (*drops)(void *context, const struct profile *profile, const struct finding *record);
	void *context;
};

// Collects the findings of the selected runs and threads. `filter` may be NULL.
void findings_collect(const struct selection *selection, const struct finding_filter *filter,
					  struct findings *findings);
void findings_deinit(struct findings *findings);

static inline uint32_t finding_main_stack(const struct finding *finding)
{
	return finding->stacks.count ? finding->stacks.items[0].stack : 0;
}

// Returns the tag `release`, else the tag `version`, else the board's OS release; or NULL.
const char *run_release(const struct run *run);
