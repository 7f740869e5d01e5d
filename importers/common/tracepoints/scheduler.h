// Turns tracepoints into the sink's trace events: it knows who woke a thread, reads markers, and leaves out what lies
// in a gap.
#pragma once

#include "common/tracepoints/traced_threads.h"

struct scheduler_cpu {
	fp_label hard_irq, soft_irq, timer; // that are being handled
	fp_label last_hard_irq;             // if its exit was the last event here
	enum fp_wake_source hard_source, soft_source;
	bool has_completed_request; // in the present handler or thread
	fp_thread last_left;        // if its switch was the last event here
};

struct gap {
	int64_t from, until;
	bool ends_cpu;
};

// Zero it except for `threads.sink`.
struct scheduler {
	struct traced_threads threads;
	FP_ARRAY(struct scheduler_cpu) cpus;
	FP_ARRAY(struct gap) gaps; // by their starts
	size_t gaps_passed;
	int64_t resumes_at;
	bool has_cut_cpu; // some CPU's events do not reach to the end
	bool lacks_cpu;   // they have ended by now
	bool sees_waking;
	// The recording follows only some threads, so a switch says nothing about how long the next thread stays.
	bool reports_returns_itself;
	uint64_t switches, reported;
	uint64_t lost_before, lost_between;
	bool has_wrapped, has_gaps;
};

// Events come in time order.
void scheduler_take(struct scheduler *scheduler, const struct tracepoint *event);
// Reports an event that is no tracepoint, unless it lies in a gap. `event.thread` is filled in from `tid`.
void scheduler_report(struct scheduler *scheduler, int32_t tid, struct fp_trace_event event);
// Announces, before the events after `from` are taken, that some between the two times are lost. `from` is 0 where a
// ring has overwritten its start, and `count` is 0 if it is not known.
void scheduler_expect_gap(struct scheduler *scheduler, int64_t from, int64_t until, uint64_t count);
// Announces that one CPU's events end early. A thread may run there unseen, so no wait is reported from then on.
void scheduler_expect_missing_cpu(struct scheduler *scheduler, int64_t from);
// Reports the names of threads, and frees everything.
void scheduler_finish(struct scheduler *scheduler);
