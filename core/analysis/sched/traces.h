// What the analyses of scheduling traces share: the user's filters on spans, and the names of threads and times.
#pragma once

#include "analysis/selection.h"
#include "index/read/spans.h"

bool selection_has_trace(const struct selection *selection);
// Returns the sum of the chosen traces' lengths, within the chosen time.
uint64_t selected_trace_length(const struct selection *selection);
// Returns how much of the span lies in the chosen time, or -1 if none does, or its run or CPU is not chosen.
int64_t selected_part(const struct selection *selection, const struct span *span);
// Returns whether the trace shows the state of any chosen thread, in the chosen time and on a chosen CPU.
bool selection_has_states(const struct selection *selection);

static inline const struct run *run_of_thread(const struct profile *profile, uint32_t thread)
{
	return &profile->runs.items[profile->threads.items[thread].run];
}

static inline bool thread_is_idle(const struct profile *profile, uint32_t thread)
{
	return profile->threads.items[thread].tid == 0;
}

// Returns whether the thread and its run are chosen, and it is not the idle task.
static inline bool selection_has_traced_thread(const struct selection *selection, uint32_t id)
{
	const struct thread *thread = &selection->profile->threads.items[id];
	return selection->has_thread[id] && selection->has_run[thread->run] && thread->tid;
}

static inline bool is_real_time(int priority)
{
	return priority > FP_NO_PRIORITY && priority < 100;
}

// Recognises the kernel's own threads, by their names.
bool is_kernel_thread(const struct thread *thread);
// The results of these functions last as long as `strings`.
// Returns the thread's name, or "tid 812".
const char *thread_name_text(const struct profile *profile, uint32_t thread, struct fp_strings *strings);
// Returns "irq 11 (arch_timer)" or "softirq NET_RX".
const char *interrupt_text(const struct profile *profile, uint32_t interrupt, struct fp_strings *strings);
// Returns "real-time priority 50" or "nice 0", as chrt and nice count; NULL if it is not known.
const char *priority_text(int priority, struct fp_strings *strings);
// Returns "2026-03-03 10:00:01.123456 +0100", in the board's time zone; NULL if the run does not know the wall clock.
const char *wall_clock_text(const struct run *run, int64_t time, struct fp_strings *strings);
