// What is usual for each thread: its kinds of wait, whether it is a loop, and how long its waits and activations take.
#pragma once

#include "analysis/sched/histogram.h"
#include "analysis/sched/traces.h"

#define RECENT_WAITS 4

// The waits of a thread that have the same state, slice and stack or, without a stack, the same waker.
struct wait_kind {
	uint32_t thread;
	bool is_sleep;
	struct histogram lengths, intervals; // an interval runs from one end to the next
	uint64_t total, by_timer;            // their time, and the number that a timer ended
	int64_t first_start, last_end;
	uint64_t steady; // so many were as long as a recent one, or came after the same interval
	int64_t recent_lengths[RECENT_WAITS], recent_intervals[RECENT_WAITS];
	int64_t longest_usual; // 0 if waits of this kind are rare
};

// A set of durations, and the longest that recurs in it.
struct usual_durations {
	struct histogram all;
	int64_t longest_usual;
};

struct thread_baseline {
	int64_t first_time, last_time;
	struct usual_durations sleeps, runnable;           // single spans
	struct usual_durations activations[THREAD_STATES]; // their time in each state
	const struct wait_kind *commonest_sleep;
	const struct wait_kind *cycle_sleep; // with which a loop waits for its next cycle; NULL if the thread is no loop
	int64_t period;
};

struct baseline {
	const struct profile *profile;
	struct thread_baseline *threads; // by id
	FP_ARRAY(struct wait_kind) kinds;
	struct fp_map kind_by_key;
	// By id. Names that differ only in their numbers, such as those of a pool's threads, have the same.
	uint32_t *family_of_thread, *family_of_label;
};

// Learns from the whole trace of the chosen threads, whatever time and CPUs are chosen.
void baseline_learn(const struct selection *selection, struct baseline *baseline);
void baseline_deinit(struct baseline *baseline);
// Returns NULL for a wait that has no end, and so no waker.
const struct wait_kind *baseline_kind_of(const struct baseline *baseline, const struct span *wait);
