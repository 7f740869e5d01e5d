// The importer interface for scheduling traces. An importer reports what the kernel logged, event by event, and the
// core works out each thread's states, pairs the halves of slices and interrupts, and streams the result to the index.
#ifndef FIELDPROF_TRACE_H
#define FIELDPROF_TRACE_H

#include <fieldprof/importer.h>

#ifdef __cplusplus
extern "C" {
#endif

// A thread from its first event to its exit, under the names that it has last. Each call gives a new id. Thread 0 is
// the idle task of all CPUs.
fp_thread fp_begin_thread(struct fp_sink *sink, int32_t tid);
// Names such a thread, at any time during its run. Use -1 and NULL for what is not known.
void fp_name_thread(struct fp_sink *sink, fp_thread thread, int32_t pid, const char *process, const char *name);

// The numbers are stored in indexes.
enum fp_label_kind { FP_LABEL_MARKER, FP_LABEL_HARD_IRQ, FP_LABEL_SOFT_IRQ };

typedef uint32_t fp_label;

// The name of a marker or an interrupt. `number` is the interrupt's, or -1. Equal arguments give the same id in a run.
fp_label fp_add_label(struct fp_sink *sink, enum fp_label_kind kind, int32_t number, struct fp_bytes name);

// The numbers are stored in indexes.
enum fp_thread_state { FP_RUNNING, FP_RUNNABLE, FP_SLEEPING, FP_BLOCKED, FP_EXITED, FP_STATE_NOT_KNOWN };

// What ended a wait, beyond the thread or interrupt that woke the thread.
enum fp_wake_source { FP_WAKE_OTHER, FP_WAKE_TIMER, FP_WAKE_DISK };

// Each type uses `time`, `cpu` and `thread`, and the members named here.
enum fp_trace_type {
	FP_TRACE_SWITCH_OUT, // state, priority, stack; `other` is the thread that comes next
	FP_TRACE_SWITCH_IN,  // priority
	// The waker is the interrupt `label`, or without one the thread `other`. With one, `other` is the thread that it
	// hit.
	FP_TRACE_WAKE,       // label, other, source, priority
	FP_TRACE_ENQUEUE,    // the woken thread reached the run queue of `cpu`
	FP_TRACE_MIGRATE,    // the thread moved to the run queue of `cpu`
	FP_TRACE_WAIT_STACK, // stack: where the thread that has just left its CPU waits
	FP_TRACE_DISK_REQUEST,
	FP_TRACE_IRQ_ENTRY,   // label; `thread` is the one that was interrupted
	FP_TRACE_IRQ_EXIT,    // label: any of the same kind
	FP_TRACE_SLICE_BEGIN, // label
	FP_TRACE_SLICE_END,   // ends the thread's innermost slice
	FP_TRACE_ASYNC_BEGIN, // label; `value` pairs it with its end, which any thread may report
	FP_TRACE_ASYNC_END,   // label, value
	FP_TRACE_COUNTER,     // label, value
	FP_TRACE_MESSAGE,     // label
	FP_TRACE_OTHER,       // it only shows that the trace lasts until `time`
	// Events are missing after `time`: all that is under way ends there. Report nothing until every CPU is whole again.
	FP_TRACE_GAP,
};

#define FP_NO_PRIORITY (-2)

struct fp_trace_event {
	size_t size;
	enum fp_trace_type type;
	int32_t cpu;  // -1 if not known
	int64_t time; // nanoseconds on the run's own clock
	fp_thread thread, other;
	enum fp_thread_state state;
	enum fp_wake_source source;
	int32_t
		priority; // as Linux counts: -1 for SCHED_DEADLINE, 0 to 99 for real time, 120 for nice 0; or FP_NO_PRIORITY
	fp_label label;
	fp_stack stack;
	int64_t value;
};

// Calls come in time order. A thread's last state lasts until the run's last event.
void fp_add_trace_event(struct fp_sink *sink, const struct fp_trace_event *event);

// A kind of loss: events are missing between others, so the trace may hide a stall.
#define FP_LOSS_TRACE_GAP "lost-events"
// A kind of loss: the trace has context switches only.
#define FP_LOSS_NO_WAKEUPS "no-wakeups"
// A kind of loss: the trace cannot tell FP_BLOCKED from FP_SLEEPING.
#define FP_LOSS_NO_BLOCKED_STATE "no-blocked-state"
// A fact: nanoseconds to add to the run's times to get the time since 1970.
#define FP_FACT_WALL_CLOCK_OFFSET "wall_clock_offset"

#ifdef __cplusplus
}
#endif

#endif
