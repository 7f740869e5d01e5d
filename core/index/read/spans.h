// Reads the spans of scheduling traces. They are streamed, since a trace may have many millions.
#pragma once

#include "index/db/span_rows.h"
#include "index/read/profile.h"

// Returns whether to go on. It must not call another reader.
typedef bool span_visitor(void *context, const struct span *span);

// Every span that is visited has a thread, sound ids and times, and a CPU below MAX_TRACE_CPUS. An interrupt and a
// marker have their label.
void read_spans(const struct profile *profile, enum span_order order, span_visitor *visit, void *context);

static inline int64_t span_length(const struct span *span)
{
	return span->end - span->start;
}

static inline bool span_is_state(const struct span *span)
{
	return span->kind < THREAD_STATES;
}

static inline bool span_is_wait(const struct span *span)
{
	return span->kind == SPAN_SLEEPING || span->kind == SPAN_BLOCKED;
}

// Returns "running", "interrupt", "slice" and so on, as the SQL views have them.
const char *span_kind_name(enum span_kind kind);
