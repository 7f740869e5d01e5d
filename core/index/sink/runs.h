// The runs of a sink, with what belongs to them: facts, events, threads, labels and losses.
#pragma once

#include "index/sink/state.h"

#include <fieldprof/trace.h>

struct sink_run {
	const char *importer, *source;
	fact_list facts;
	int64_t first_time, last_time;
	uint64_t guessed_stacks, unchecked_chains;
};

struct sink_runs *sink_runs_create(void);
void sink_runs_destroy(struct sink_runs *runs);
void sink_runs_store(const struct fp_sink *sink, int64_t bundle);

// Returns the current run's id. An importer that began none gets one.
uint32_t sink_run(struct fp_sink *sink);
uint32_t sink_run_count(const struct fp_sink *sink);
// The result is valid until the next run begins.
struct sink_run *sink_run_at(const struct fp_sink *sink, uint32_t run);
// Returns the run of an importer's event, or 0 if there is no such event.
uint32_t sink_run_of_event(const struct fp_sink *sink, fp_event event);
// Returns `thread`, or 0 if there is no such thread.
fp_thread sink_checked_thread(const struct fp_sink *sink, fp_thread thread);
// These two take an id that has been checked, and is not 0.
bool sink_thread_is_idle(const struct fp_sink *sink, fp_thread thread);
enum fp_label_kind sink_label_kind(const struct fp_sink *sink, fp_label label);
// Returns `label`, or 0 if there is no such label.
fp_label sink_checked_label(const struct fp_sink *sink, fp_label label);
// Does what fp_count_loss does, for any run, or for the whole input if `run` is 0.
void sink_count_loss(struct fp_sink *sink, uint32_t run, struct fp_loss loss);
