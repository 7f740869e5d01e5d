// One crash or hang, and what is concluded about it.
#pragma once

#include "analysis/frames/stack_frames.h"
#include "index/read/crash_records.h"

enum crash_cause {
	CAUSE_NULL_POINTER,
	CAUSE_BAD_ACCESS,
	CAUSE_BAD_CALL,
	CAUSE_STACK_OVERFLOW,
	CAUSE_ASSERTION,
	CAUSE_EXCEPTION,
	CAUSE_HEAP_CORRUPTION,
	CAUSE_BUFFER_OVERFLOW,
	CAUSE_ABORT,
	CAUSE_SIGNAL, // any other
	CAUSE_DEADLOCK,
	CAUSE_WAITING, // a live process that shows no deadlock
	CAUSE_KERNEL,
	CAUSE_OUT_OF_MEMORY,
};

// Texts last as long as the set of crashes. Threads go by their places in `record.threads`.
struct crash {
	struct crash_record record;
	FP_ARRAY(size_t) awaited; // by thread: the one that it waits for, or NO_THREAD
	FP_ARRAY(size_t) cycle;   // the threads of a deadlock, each waiting for the next

	enum crash_cause cause;
	size_t culprit;          // the thread that explains it, which need not be the one that took the signal
	struct stack_frame site; // in that thread: an own frame if there is any; zeroed if no code is known
	const char *title;       // of the bug, such as "null pointer write in parse (app.c:31)"
	const char *headline;    // a sentence about this crash, without its full stop

	const char *signature; // what the fingerprint is a hash of
	const char *fingerprint;
	const char *callers; // the functions of the signature after the first, as in "b ← c"; or NULL
	bool is_named;       // else addresses stand in for names, and the fingerprint holds for this build only
	bool is_partial;     // its stack ends too soon for a whole signature
};

#define NO_THREAD SIZE_MAX

static inline const struct thread *crash_thread(const struct profile *profile, const struct crash *crash, size_t number)
{
	return &profile->threads.items[crash->record.threads.items[number].thread];
}

static inline bool crash_is_of_kernel(const struct crash *crash)
{
	enum fp_crash_kind kind = crash->record.details.kind;
	return kind == FP_CRASH_OOPS || kind == FP_CRASH_PANIC || kind == FP_CRASH_LOCKUP;
}

static inline bool crash_has_signal(const struct crash *crash, const char *name)
{
	return text_equal(crash->record.details.signal_name, name);
}
