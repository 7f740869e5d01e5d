// The threads that a trace mentions, with the names and processes that turn up for them along the way.
#pragma once

#include "common/tracepoints/tracepoint.h"

#include <fieldprof/map.h>

struct traced_thread {
	fp_thread id;
	int32_t tid, pid; // `pid` is -1 until it is known
	bool has_exited;
	bool has_switched; // the trace has shown it getting or leaving a CPU
	uint32_t creator;  // index + 1 of the thread that made it, if both are of one process
	char name[THREAD_NAME_LENGTH + 1];
};

// Zero it except for `sink`.
struct traced_threads {
	struct fp_sink *sink;
	FP_ARRAY(struct traced_thread) all;
	struct fp_map by_tid; // index + 1 of the latest with that tid
};

// Returns the living thread with this tid, which begins now if there is none. It is valid until the next call.
struct traced_thread *traced_thread_of(struct traced_threads *threads, int32_t tid);
// Returns the latest thread with this tid, or NULL.
struct traced_thread *find_traced_thread(const struct traced_threads *threads, int32_t tid);
void name_traced_thread(struct traced_thread *thread, struct fp_bytes name);
// These read tracefs's files of "TID NAME" and "TID PID" lines, and fill in what the events did not say.
void read_saved_names(struct traced_threads *threads, struct fp_bytes text);
void read_saved_processes(struct traced_threads *threads, struct fp_bytes text);
// Reports all names to the sink, and frees the table.
void traced_threads_finish(struct traced_threads *threads);
