// The errors and leaks of a selection, the worst first. What several runs have in common is one finding.
#pragma once

#include "analysis/frames/stack_frames.h"
#include "analysis/selection.h"
#include "index/read/finding_records.h"

// A fingerprint is a hash, in hex, of the kind and the names of the innermost frames in the user's own code. It
// survives a rebuild, shifted lines and another architecture. Findings that differ only in lines, or inside libraries,
// share one.
struct fingerprint {
	char text[17];
};

// An occurrence is one run's record of a finding.
struct occurrence {
	uint32_t run, thread;
	uint64_t count, bytes, blocks;
};

struct finding {
	const char *kind, *what; // `what`, the stacks and the site are those of the first occurrence
	const struct fp_finding_kind *declaration;
	struct fp_finding_details details;
	enum fp_level level;
	// These are sums over the occurrences. `count` is 0 if the tool did not count; `bytes` includes `indirect_bytes`.
	uint64_t count, bytes, indirect_bytes, blocks;
	uint64_t own_bytes; // those that no other record lists: these add up
	struct fingerprint fingerprint;
	uint32_t ordinal; // from 1, among the findings with this fingerprint
	bool is_named;    // else addresses stand in for names, and the fingerprint holds for this build only
	// The first frame in the user's own code, or failing that the best there is; zeroed if there is no stack.
	struct stack_frame site;
	finding_stacks stacks;
	FP_ARRAY(struct occurrence) occurrences;
};

struct findings {
	const struct profile *profile;
	FP_ARRAY(struct finding) all;
	finding_kinds kinds;                                       // every kind that some importer declared
	size_t run_count;                                          // chosen runs that were checked for errors
	bool has_leak_check;                                       // any of them ran to its end, and lists its leaks
	size_t dropped;                                            // records, by --focus and --ignore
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

static inline bool finding_is_leak(const struct finding *finding)
{
	return finding->declaration->leak != FP_NO_LEAK;
}

// Returns "error", "warning" or "note".
const char *level_name(enum fp_level level);
