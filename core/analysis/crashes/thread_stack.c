// Expands a thread's stack, and finds its site and its recursion.
#include "analysis/crashes/thread_stack.h"

#include "analysis/frames/activity_names.h"

#define LONGEST_PERIOD 32
#define LEAST_ROUNDS 3
#define LAST_GUESS_BIT 63

const char *thread_frames(const struct profile *profile, uint32_t stack, bool is_shown, stack_frames *frames)
{
	(is_shown ? stack_expand : stack_expand_recorded)(profile, stack, frames);
	if (frames->count < 2 || !text_equal(FP_LAST(frames)->function, "[cut stack]"))
		return NULL;
	frames->count -= 2;
	return frames->items[frames->count].function;
}

bool frame_is_guessed(const struct profile *profile, const struct fp_crash_thread *thread,
					  const struct stack_frame *frame)
{
	uint32_t stack = thread->stack;
	for (unsigned depth = 0; stack && depth < LAST_GUESS_BIT && thread->guessed_frames >> depth; depth++) {
		const struct location *location = leaf_of(profile, stack);
		if (thread->guessed_frames >> depth & 1 && location->module == frame->module_id &&
			location->address == frame->address)
			return true;
		stack = profile->stacks.items[stack].parent;
	}
	return false;
}

bool is_signal_mark(const struct stack_frame *frame)
{
	return text_equal(frame->function, "[signal]");
}

const struct stack_frame *best_site(const stack_frames *frames)
{
	stack_frames placed = *frames;
	// An address in no module, as after a call through a wild pointer, is no place in anyone's code.
	while (placed.count && !placed.items->module && !placed.items->file) {
		placed.items++;
		placed.count--;
	}
	const struct stack_frame *own = own_site(&placed);
	return own ? own : placed.count ? placed.items : NULL;
}

const char *called_by_site(const stack_frames *frames)
{
	const struct stack_frame *site = best_site(frames), *called = NULL;
	for (const struct stack_frame *frame = frames->items; site && frame < site; frame++)
		called = frame->function && frame->code != CODE_UNKNOWN ? frame : called;
	return called ? without_alias_prefix(called->function) : NULL;
}

static bool is_same_function(const struct stack_frame *a, const struct stack_frame *b)
{
	if (a->function || b->function)
		return a->function == b->function;
	return a->module == b->module && (a->range ? a->range == b->range : a->address == b->address);
}

struct recursion recursion_at(const stack_frames *frames, size_t first)
{
	struct recursion best = {0};
	for (size_t period = 1; period <= LONGEST_PERIOD; period++) {
		size_t end = first + period;
		while (end < frames->count && is_same_function(&frames->items[end], &frames->items[end - period]))
			end++;
		if (end - first >= period * LEAST_ROUNDS && end - first > best.length)
			best = (struct recursion){period, end - first};
	}
	return best;
}
