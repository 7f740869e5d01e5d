// The crashes and hangs of a selection, grouped by bug.
#pragma once

#include "analysis/crashes/crash.h"
#include "analysis/selection.h"

struct crash_group {
	const char *fingerprint;
	const struct crash *example; // the one that shows most, and of those the latest
	const char *title;           // the example's, with its callers if another group has the same
	FP_ARRAY(const struct crash *) members;
	struct fp_strings boards, releases;
	int64_t first_seen, last_seen; // in seconds since 1970; 0 if no member has a time
};

struct crashes {
	const struct profile *profile;
	FP_ARRAY(struct crash) all;          // in the order of their runs
	FP_ARRAY(struct crash_group) groups; // the largest first
	size_t run_count;                    // chosen runs that would show a crash
	struct fp_strings strings;
};

// Takes the crashes of the selected runs that have a selected thread.
void crashes_collect(const struct selection *selection, struct crashes *crashes);
void crashes_deinit(struct crashes *crashes);
// Returns "26 crashes show 10 different bugs", or "No crashes". The caller frees it.
char *crashes_count_text(const struct crashes *crashes);
// Keeps only the group whose fingerprint starts with `prefix`. Fails unless there is exactly one.
struct fp_error *crashes_keep_group(struct crashes *crashes, const char *prefix);
