// The spans of scheduling traces: thread states, interrupts and markers. An index that a user keeps has a row of the
// table `span` for each, and the cache packs them into batches.
#pragma once

#include "index/db/database.h"

#include <fieldprof/trace.h>

// The numbers of both enums are stored in indexes.
enum span_kind {
	SPAN_RUNNING = FP_RUNNING, // of the idle task too
	SPAN_RUNNABLE = FP_RUNNABLE,
	SPAN_SLEEPING = FP_SLEEPING,
	SPAN_BLOCKED = FP_BLOCKED,
	SPAN_INTERRUPT,
	SPAN_SLICE,
	SPAN_ASYNC,
	SPAN_COUNTER,
	SPAN_MESSAGE,
	SPAN_KINDS,
};

#define THREAD_STATES (SPAN_BLOCKED + 1)

enum span_flag {
	SPAN_IS_OPEN = 1,       // the trace ends, or has a gap, before the state does
	SPAN_IS_LATENCY = 2,    // runnable since a wake-up, and not since a preemption
	SPAN_IS_UNSPLIT = 4,    // a wait whose wake-up was not recorded, so it includes the wait for a CPU
	SPAN_BY_TIMER = 8,      // a wait that a timer ended
	SPAN_FOR_DISK = 16,     // a wait for a block device
	SPAN_IS_LAST = 32,      // the thread exits at its end
	SPAN_IS_CONTINUED = 64, // the rest of a soft interrupt that was preempted
	SPAN_IS_NESTED = 128,   // a slice inside another
};

// Ids are the index's own, and 0 means none. The spans of a run are consecutive, and in the order of their ends.
struct span {
	int64_t start, end;
	int64_t value;      // of a counter
	uint32_t thread;    // of an interrupt: the one that it hit
	uint32_t label;     // a marker's name, or the innermost slice in which a wait began
	uint32_t interrupt; // the interrupt itself, or the one that ended a wait
	uint32_t other;     // the thread that ended a wait; if runnable, the one that had the CPU at the start
	uint32_t stack;     // with which the thread left its CPU
	int16_t cpu;        // -1 if not known; if runnable, the one in whose queue the thread spent most of the time
	int16_t priority;   // as in struct fp_trace_event
	uint8_t kind, flags;
};

#define SPANS_PER_BATCH 4096
#define SPAN_BATCH_SCHEMA "CREATE TABLE span_batch (packed BLOB NOT NULL);"

struct span_batch {
	size_t count;
	struct span spans[SPANS_PER_BATCH];
};

// The caller frees it.
struct span_batch *span_batch_create(void);
void span_batch_store(struct db *db, const struct span_batch *batch);

enum span_order { SPANS_FORWARDS, SPANS_BACKWARDS };

// Gets the spans a batch at a time, in the order asked for. It may change them, and returns whether to go on.
typedef bool span_batch_visitor(void *context, struct span_batch *batch);

// Another thread reads ahead, so `visit` must not use the database. Nothing in the spans is checked.
void span_batches_scan(struct db *db, enum span_order order, span_batch_visitor *visit, void *context);
