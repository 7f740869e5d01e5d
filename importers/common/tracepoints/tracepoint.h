// The kernel's tracepoints that tell about scheduling, in one shape for every file format.
#pragma once

#include <fieldprof/trace.h>

enum tracepoint_type {
	TP_OTHER,
	TP_SWITCH,
	TP_WAKING,
	TP_WAKEUP,
	TP_WAKEUP_NEW,
	TP_MIGRATE,
	TP_NEW_TASK,
	TP_RENAME,
	TP_IRQ_ENTRY,
	TP_IRQ_EXIT,
	TP_SOFTIRQ_ENTRY,
	TP_SOFTIRQ_EXIT,
	TP_TIMER_ENTRY,
	TP_TIMER_EXIT,
	TP_DISK_ISSUE,
	TP_DISK_COMPLETE,
	TP_MARKER,
	TP_STACK,
};

// What a field means. The texts come first.
enum field_role {
	FIELD_NAME,      // of the thread that the event is about
	FIELD_NEXT_NAME, // of the thread that a switch goes to
	FIELD_TEXT,      // an interrupt's name, a marker, or a stack's addresses
	FIELD_TID,
	FIELD_PRIORITY,
	FIELD_STATE, // enum fp_thread_state
	FIELD_NEXT_TID,
	FIELD_NEXT_PRIORITY,
	FIELD_NUMBER, // a CPU, an interrupt's number, clone flags, or a stack's depth
	FIELD_ROLES,
};

#define TEXT_ROLES FIELD_TID
#define MOST_FIELDS 7
// The longest name that a thread can have.
#define THREAD_NAME_LENGTH 15

struct tracepoint_field {
	const char *name; // in the format file; NULL after the last
	enum field_role role;
};

struct tracepoint_kind {
	const char *name;
	enum tracepoint_type type;
	struct tracepoint_field fields[MOST_FIELDS + 1]; // in the order in which the kernel prints them
};

// Returns NULL for an event that says nothing about scheduling.
const struct tracepoint_kind *tracepoint_kind_named(struct fp_bytes name);
// Reads letters such as "R+" or "D|K".
enum fp_thread_state state_of_letters(struct fp_bytes letters);

enum tracepoint_context { CONTEXT_NOT_KNOWN, CONTEXT_THREAD, CONTEXT_SOFT_IRQ, CONTEXT_HARD_IRQ };

struct tracepoint {
	enum tracepoint_type type;
	enum tracepoint_context context;
	int64_t time;
	int32_t cpu;
	int32_t tid, pid; // of the thread that was on the CPU; -1 if not known
	fp_stack stack;
	// Both are indexed by role, and hold only the fields of the event's kind.
	struct fp_bytes texts[TEXT_ROLES];
	int64_t numbers[FIELD_ROLES];
};
