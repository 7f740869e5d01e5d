// The signal and the abort message say most. The runtime's frames above the user's own say the rest.
#include "analysis/crashes/cause.h"

#include "analysis/crashes/thread_stack.h"
#include "analysis/crashes/wait_graph.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})
// Linux maps nothing below this, so a member of a null pointer lies there.
#define NULL_REGION 65536
// The function that runs out of stack may be this far below the recursion that used it up.
#define FRAMES_ABOVE_RECURSION 64

// Looks among the frames above the own site or the next signal frame.
static bool runtime_called(const stack_frames *frames, const char *const *globs)
{
	FP_EACH (frame, frames) {
		if (text_matches_any(globs, frame->function))
			return true;
		if (frame->code == CODE_OWN || is_signal_mark(frame))
			break;
	}
	return false;
}

static bool is_in_allocator(const stack_frames *frames)
{
	return runtime_called(frames, LIST("malloc_printerr", "_int_malloc", "_int_free*", "_int_realloc",
									   "malloc_consolidate", "unlink_chunk*", "malloc", "free", "cfree", "__libc_free",
									   "__GI___libc_free", "__libc_malloc", "__GI___libc_malloc", "calloc", "realloc"));
}

static enum crash_cause cause_of_abort(const char *message, const stack_frames *frames)
{
	if (text_matches_any(LIST("*malloc*", "free():*", "realloc():*", "double free*", "corrupted *", "munmap_chunk():*",
							  "mremap_chunk():*", "invalid fastbin*", "*** Error in *"),
						 message) &&
		!text_matches("*: Assertion `*", message))
		return CAUSE_HEAP_CORRUPTION;
	if (text_matches("*Assertion*", message) || runtime_called(frames, LIST("*assert_fail*", "__assert", "__assert2")))
		return CAUSE_ASSERTION;
	if (text_matches("*detected \\*\\*\\**", message) ||
		runtime_called(frames, LIST("*stack_chk_fail*", "*__chk_fail")))
		return CAUSE_BUFFER_OVERFLOW;
	if (runtime_called(frames, LIST("__cxa_throw", "__cxa_rethrow", "std::rethrow_exception*", "__cxa_call_terminate",
									"_Unwind_Resume", "_Unwind_RaiseException", "__clang_call_terminate")))
		return CAUSE_EXCEPTION;
	return is_in_allocator(frames) ? CAUSE_HEAP_CORRUPTION : CAUSE_ABORT;
}

static enum crash_cause cause_of_fault(const struct fp_crash *details, const stack_frames *frames)
{
	if (details->region == FP_REGION_STACK_GUARD)
		return CAUSE_STACK_OVERFLOW;
	if (details->access == FP_ACCESS_EXECUTE)
		return CAUSE_BAD_CALL;
	if (is_in_allocator(frames))
		return CAUSE_HEAP_CORRUPTION;
	return details->has_address && details->address < NULL_REGION ? CAUSE_NULL_POINTER : CAUSE_BAD_ACCESS;
}

static void drop_frames(stack_frames *frames, size_t count)
{
	frames->count -= count;
	if (count)
		memmove(frames->items, frames->items + count, frames->count * sizeof(*frames->items));
}

static bool has_raised_signal(const stack_frames *frames)
{
	return runtime_called(
		frames, LIST("raise", "gsignal", "abort", "__GI_raise", "__GI_abort", "*pthread_kill*", "kill", "tgkill"));
}

// Many programs catch a fatal signal, write a log, and raise a signal again. The bug is where the first one struck.
static bool drop_crash_handler(stack_frames *frames)
{
	if (!has_raised_signal(frames) || cause_of_abort(NULL, frames) != CAUSE_ABORT)
		return false;
	FP_EACH (frame, frames)
		if (is_signal_mark(frame) && frame < FP_LAST(frames)) {
			drop_frames(frames, (size_t)(frame + 1 - frames->items));
			return true;
		}
	return false;
}

static enum crash_cause cause_of_signal(const struct crash *crash, stack_frames *frames)
{
	const struct fp_crash *details = &crash->record.details;
	bool had_handler = !details->signal_code && drop_crash_handler(frames);
	bool is_fault = crash_has_signal(crash, "SIGSEGV") || crash_has_signal(crash, "SIGBUS");
	if (is_fault && (!details->sender || had_handler))
		return cause_of_fault(details, frames);
	enum crash_cause cause = cause_of_abort(details->message, frames);
	if (cause != CAUSE_ABORT && (crash_has_signal(crash, "SIGABRT") || had_handler))
		return cause;
	// A watchdog ends a process that hangs.
	if (crash->cycle.count && !details->signal_code)
		return CAUSE_DEADLOCK;
	bool is_own_doing = !details->sender || has_raised_signal(frames) || details->message;
	return crash_has_signal(crash, "SIGABRT") && is_own_doing && !had_handler ? CAUSE_ABORT : CAUSE_SIGNAL;
}

// Leaves one round of the recursion, if there is one.
static void keep_recursion(stack_frames *frames)
{
	struct recursion longest = {0};
	size_t start = 0;
	for (size_t first = 0; first < FP_MIN(frames->count, FRAMES_ABOVE_RECURSION); first++) {
		struct recursion found = recursion_at(frames, first);
		if (found.length > longest.length) {
			longest = found;
			start = first;
		}
	}
	drop_frames(frames, start);
	frames->count = longest.period ? longest.period : frames->count;
}

static void drop_kernel_reporting(stack_frames *frames)
{
	size_t count = 0;
	while (
		count + 1 < frames->count &&
		text_matches_any(LIST("dump_backtrace*", "*dump_stack*", "show_stack", "unwind_backtrace", "panic", "vpanic",
							  "nmi_panic", "__switch_to", "*schedule", "schedule_*", "io_schedule*", "context_switch"),
						 frames->items[count].function))
		count++;
	drop_frames(frames, count);
}

// Of a process that merely waits, the thread to look at holds others up, or is stuck in the kernel, or is the main one.
static size_t most_telling_thread(const struct crash *crash)
{
	size_t blocker = crash_main_blocker(crash);
	if (blocker != NO_THREAD)
		return blocker;
	FP_EACH (other, &crash->record.threads)
		if (text_equal(other->state, "disk sleep"))
			return (size_t)(other - crash->record.threads.items);
	return crash->awaited.items[0] == NO_THREAD ? 0 : crash->awaited.items[0];
}

static enum crash_cause cause_of(const struct crash *crash, stack_frames *frames)
{
	switch (crash->record.details.kind) {
	case FP_CRASH_SIGNAL:
		return cause_of_signal(crash, frames);
	case FP_CRASH_SNAPSHOT:
		return crash->cycle.count ? CAUSE_DEADLOCK : CAUSE_WAITING;
	case FP_CRASH_OUT_OF_MEMORY:
		return CAUSE_OUT_OF_MEMORY;
	default:
		drop_kernel_reporting(frames);
		return CAUSE_KERNEL;
	}
}

bool crash_find_cause(const struct profile *profile, struct crash *crash, stack_frames *blamed)
{
	bool is_truncated = thread_frames(profile, crash->record.threads.items->stack, false, blamed);
	crash->cause = cause_of(crash, blamed);
	crash->culprit = crash->cause == CAUSE_DEADLOCK  ? crash->cycle.items[0]
					 : crash->cause == CAUSE_WAITING ? most_telling_thread(crash)
													 : 0;
	if (crash->culprit)
		is_truncated = thread_frames(profile, crash->record.threads.items[crash->culprit].stack, false, blamed);
	if (crash->cause == CAUSE_STACK_OVERFLOW)
		keep_recursion(blamed);
	const struct stack_frame *site = best_site(blamed);
	crash->site = site ? *site : (struct stack_frame){0};
	return is_truncated;
}

struct fp_bytes assertion_condition(const char *message)
{
	const char *start = message ? strstr(message, "Assertion ") : NULL, *end = start ? strrchr(start, '\'') : NULL;
	start = start ? start + strlen("Assertion `") : NULL;
	return end > start ? (struct fp_bytes){(const uint8_t *)start, (size_t)(end - start)} : fp_bytes_of("");
}

const char *crash_cause_name(enum crash_cause cause)
{
	static const char *const names[] = {[CAUSE_NULL_POINTER] = "null-pointer",
										[CAUSE_BAD_ACCESS] = "bad-access",
										[CAUSE_BAD_CALL] = "bad-call",
										[CAUSE_STACK_OVERFLOW] = "stack-overflow",
										[CAUSE_ASSERTION] = "assertion",
										[CAUSE_EXCEPTION] = "exception",
										[CAUSE_HEAP_CORRUPTION] = "heap-corruption",
										[CAUSE_BUFFER_OVERFLOW] = "buffer-overflow",
										[CAUSE_ABORT] = "abort",
										[CAUSE_SIGNAL] = "signal",
										[CAUSE_DEADLOCK] = "deadlock",
										[CAUSE_WAITING] = "waiting",
										[CAUSE_KERNEL] = "kernel",
										[CAUSE_OUT_OF_MEMORY] = "out-of-memory"};
	return names[cause];
}
