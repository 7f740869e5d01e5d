// Each thread's time by state, its wake-up latency, who wakes and who preempts it; and the time in each interrupt.
#pragma once

#include "analysis/sched/traces.h"

// How often one thread or one interrupt did something.
struct tally {
	uint32_t thread, interrupt; // one of the two
	uint64_t count;
};

typedef FP_ARRAY(struct tally) tally_list;

struct thread_time {
	uint32_t thread;
	uint64_t time[THREAD_STATES];
	uint64_t switches_in;
	int16_t priority;              // the last
	FP_ARRAY(int64_t) latencies;   // of the wake-ups that reached a CPU, in rising order
	int64_t worst_wakeup;          // when the one with the greatest latency came
	tally_list wakers, preempters; // the most frequent first
};

struct interrupt_time {
	uint32_t interrupt;
	int16_t cpu;
	uint64_t count, total, longest;
};

struct thread_times {
	FP_ARRAY(struct thread_time) threads;       // by running time
	FP_ARRAY(struct interrupt_time) interrupts; // by total time
};

void thread_times_compute(const struct selection *selection, struct thread_times *times);
void thread_times_deinit(struct thread_times *times);
// Returns the least of the sorted values that `percent` of them do not exceed. There must be one.
int64_t percentile(const int64_t *sorted, size_t count, unsigned percent);
int compare_times(const void *a, const void *b);
