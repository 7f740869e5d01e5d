// The members of the payload's outermost object.
#pragma once

#include "analysis/diff/comparison.h"
#include "analysis/heap/heap.h"
#include "analysis/summary/summary.h"
#include "html/stack_table.h"

struct page {
	struct payload payload;
	struct stack_table stacks;
};

// part_recording.c
void write_runs(struct page *page, const struct selection *selection);
void write_threads(struct page *page, const struct selection *selection);
void write_markers(struct page *page, const struct selection *selection);

// part_summary.c
void write_summary(struct page *page, const struct summary *summary);

// part_trust.c
void write_trust(struct page *page, const struct trust *trust);
// Leaves out the caveats of other tools' runs.
void write_trust_of_event(struct page *page, const struct selection *selection);
// Writes an object with the trust of each wanted run. It is empty if the selection has only one run, or very many.
void write_trust_by_run(struct page *page, const struct selection *selection, const bool *is_wanted);

// part_events.c: each event with its samples, arcs and trust.
struct fp_error *write_events(struct page *page, const struct selection *selection);

// part_memory.c
// The members of a finding, into an object that is open.
void write_finding(struct page *page, const struct profile *profile, const struct finding *finding);
void write_findings(struct page *page, const struct findings *findings);
void write_heaps(struct page *page, const struct profile *profile, const heap_runs *runs);

// part_growth.c
void write_growth(struct page *page, const struct profile *profile, const heap_runs *runs);
void write_watch(struct page *page, const struct selection *selection);

// part_crashes.c
void write_crashes(struct page *page, const struct crashes *crashes);
void write_crash_changes(struct page *page, const struct crashes_diff *diff);

// part_trace.c
void write_trace(struct page *page, const struct selection *selection);

// part_comparison.c
void write_changes(struct page *page, const struct comparison *comparison);
