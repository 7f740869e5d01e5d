// Compares what one process's output lists with the totals that Valgrind states for it, and keeps only its latest leak
// check. The text and XML readers both report to this.
#pragma once

#include "memcheck/run.h"

// Starts the totals of a process, and returns their index in the run.
uint32_t totals_begin(struct memcheck_run *run, int32_t pid, const char *path);
// Counts the run's last report, once it has its stacks.
void totals_take_report(struct memcheck_run *run);
// The most contexts that a child which is forked now can inherit.
uint64_t totals_inheritable(const struct process_totals *totals);
// Ends a leak check, at a point where the output shows that one begins or ends.
void totals_end_check(struct process_totals *totals);
// Ends a check with its summary, which the caller has put in `summary_bytes` and `summary_blocks`.
void totals_take_leak_summary(struct process_totals *totals);
// Ends a check that found no block in use.
void totals_take_all_freed(struct process_totals *totals);
// Ends a check that is known to be whole, so that it replaces the earlier ones even if it lists nothing.
void totals_end_whole_check(struct process_totals *totals);
// How many of the errors in the summary have no report so far.
uint64_t totals_missing_errors(struct memcheck_run *run, const struct process_totals *totals);
// Removes the loss records that later checks replaced, and counts as losses whatever the totals show to be missing.
void totals_settle(struct memcheck_run *run);
