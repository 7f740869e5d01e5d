// Tells which of the program's own tasks a thread was in at a given time, from the markers of kind "task" and "pause".
#pragma once

#include "base/text.h"
#include "index/read/profile.h"

#define TASK_NONE "[no task]"
#define TASK_PAUSED "[paused]"

// An interval lasts from `start` until the next interval starts.
struct task_interval {
	int64_t start;
	uint32_t task;  // the innermost: an id in `names`
	bool is_wanted; // it or a task around it matches a pattern
};

typedef FP_ARRAY(struct task_interval) interval_list;

struct tasks {
	struct fp_strings names;
	FP_ARRAY(interval_list) tracks;
	uint32_t *tasks_of_thread, *pauses_of_thread; // by thread id: index + 1 in `tracks`
	struct task_interval outside, paused;
	bool has_any, has_wanted;
};

// Loads the tasks of the runs that `has_run` marks. With no patterns, every task is wanted.
void tasks_load(const struct profile *profile, const bool *has_run, const string_list *patterns, struct tasks *tasks);
void tasks_deinit(struct tasks *tasks);
// `time` is on the run's clock. While its process is paused, a thread is in TASK_PAUSED and in no other task.
const struct task_interval *tasks_at(const struct tasks *tasks, uint32_t thread, int64_t time);
