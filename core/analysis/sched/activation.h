// An activation is what a thread goes through from a wake-up until it next sleeps: running, waiting for a CPU, and
// being blocked in the kernel.
#pragma once

#include "index/read/spans.h"

// A zeroed one has not begun.
struct activation {
	bool has_begun;
	bool follows_wakeup; // else the trace does not show its start
	int64_t start, end;
	int64_t time[THREAD_STATES];
};

// Returns whether the thread's next state carries the activation on.
static inline bool activation_continues(const struct activation *activation, const struct span *state)
{
	return activation->has_begun && state->start == activation->end && state->kind != SPAN_SLEEPING;
}

// Returns whether the activation, which the next state does not carry on, is there from its wake-up to its sleep.
static inline bool activation_is_whole(const struct activation *activation, const struct span *state)
{
	return activation->has_begun && activation->follows_wakeup && state->start == activation->end;
}

// Takes the thread's next state, which may end the activation and begin another.
static inline void activation_advance(struct activation *activation, const struct span *state)
{
	if (!activation_continues(activation, state)) {
		bool has_slept = !activation->has_begun && activation->end == state->start;
		*activation = (struct activation){state->kind != SPAN_SLEEPING, has_slept || (state->flags & SPAN_IS_LATENCY),
										  state->start};
	}
	activation->end = state->end;
	activation->time[state->kind] += span_length(state);
}
