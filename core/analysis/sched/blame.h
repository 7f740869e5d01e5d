// Divides a stretch of a thread's time by what kept the thread from going on. At each moment that is the end of its
// chain of wakers, or whoever had the CPU that this end was waiting for.
#pragma once

#include "analysis/sched/traces.h"

#define LONGEST_CHAIN 8

// What the end of the chain was doing.
enum cause {
	CAUSE_UNKNOWN,
	CAUSE_RUNNING,
	CAUSE_PREEMPTED, // it was runnable, and the culprit had the CPU
	CAUSE_INVERSION, // the same, and the culprit's priority is below the victim's
	CAUSE_IDLE_CPU,  // it was runnable while its CPU was idle
	CAUSE_INTERRUPT, // an interrupt had the CPU
	CAUSE_IO,        // it was blocked until a device answered
	CAUSE_TIMER,     // it slept until its timer expired
	CAUSE_EVENT,     // it slept until an interrupt came
};

struct blame_part {
	int64_t time;
	enum span_kind state; // the victim's
	enum cause cause;
	uint32_t culprit;   // a thread, which may be the victim; 0 if none is to blame
	uint32_t interrupt; // that had the CPU, or that ended the wait
	// The wakers that the victim waited for, the nearest first. The last is the end of the chain; without any, the
	// victim is.
	uint32_t chain[LONGEST_CHAIN];
	uint8_t chain_length;
	bool is_for_disk;
	bool is_guess; // the culprit had the CPU when the wait began, and the trace does not show for how long
	int16_t cpu, victim_priority, culprit_priority;
	uint32_t stack; // in which the end of the chain waited
};

// The caller fills in the first three members.
struct blame {
	uint32_t thread;
	int64_t start, end;
	FP_ARRAY(struct blame_part) parts; // the largest first; they add up to the whole stretch
};

// Finds the parts of all these stretches in one pass over the trace.
void blame_all(const struct profile *profile, struct blame **blames, size_t count);
// Returns the number of the chain's threads that stand between the victim and the culprit.
size_t blame_through_count(const struct blame_part *part);
const char *cause_name(enum cause cause);
