// A title names the bug and its place. A headline puts the program in front of that.
#include "analysis/crashes/headline.h"

#include "analysis/crashes/cause.h"
#include "analysis/crashes/thread_stack.h"
#include "analysis/frames/names.h"

#include <signal.h>

#define MOST_NAMED 4
#define LONGEST_QUOTE 160

struct wording {
	const struct profile *profile;
	const struct crash *crash;
	const stack_frames *blamed;
	struct fp_strings *strings;
};

#define text(wording, ...) fp_intern_format((wording)->strings, __VA_ARGS__)

static const char *keep(const struct wording *wording, char *made)
{
	FP_AUTO_FREE char *owned = made;
	return fp_intern(wording->strings, owned);
}

char *crash_thread_name(const struct profile *profile, const struct crash *crash, size_t number)
{
	const struct thread *thread = crash_thread(profile, crash, number);
	if (thread->tid < 0)
		return thread->name ? fp_format("thread %s", thread->name) : fp_strdup("an unknown thread");
	return thread->name ? fp_format("thread %d (%s)", thread->tid, thread->name) : fp_format("thread %d", thread->tid);
}

// Returns " in PLACE", or nothing if there is none.
static const char *place_of(const struct wording *wording, const struct stack_frame *site)
{
	return site && (site->module || site->function) ? text(wording, " in %s", keep(wording, frame_description(site)))
													: "";
}

static const char *place_of_thread(const struct wording *wording, size_t thread)
{
	FP_AUTO_FREE stack_frames frames = {0};
	thread_frames(wording->profile, wording->crash->record.threads.items[thread].stack, false, &frames);
	return place_of(wording, best_site(&frames));
}

// Returns the message's first line in brackets, or nothing.
static const char *quote_of(const struct wording *wording)
{
	const char *message = wording->crash->record.details.message;
	return message ? text(wording, " (%.*s)", (int)FP_MIN(strcspn(message, "\n"), LONGEST_QUOTE), message) : "";
}

static const char *bad_access(const struct wording *wording)
{
	const struct fp_crash *details = &wording->crash->record.details;
	const char *access = details->access == FP_ACCESS_WRITE  ? "write"
						 : details->access == FP_ACCESS_READ ? "read"
															 : "access";
	bool is_bus_error = crash_has_signal(wording->crash, "SIGBUS");
	if (wording->crash->cause == CAUSE_NULL_POINTER)
		return text(wording, "null pointer %s", access);
	if (is_bus_error && details->signal_code == BUS_ADRALN)
		return text(wording, "misaligned %s", access);
	if (is_bus_error && details->signal_code == BUS_ADRERR)
		return text(wording, "%s beyond the end of a mapped file or device", access);
	if (is_bus_error)
		return "bus error";
	if (details->region == FP_REGION_PROTECTED)
		return details->access == FP_ACCESS_WRITE ? "write to read-only memory"
												  : text(wording, "%s of protected memory", access);
	return details->has_address ? text(wording, "%s through a wild pointer", access)
								: text(wording, "invalid memory %s", access);
}

static const char *bad_call(const struct wording *wording)
{
	const struct fp_crash *details = &wording->crash->record.details;
	const char *pointer = details->has_address && !details->address ? "null" : "wild";
	// With no caller to be found, it may as well have been a return through a stack that was overwritten.
	if (!wording->crash->site.module && !details->log_line)
		return text(wording, "jump to a %s address, perhaps from an overwritten stack", pointer);
	return text(wording, "call through a %s pointer", pointer);
}

static const char *stack_overflow(const struct wording *wording, const char *place)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings others = {0};
	FP_AUTO_FREE stack_frames whole = {0};
	thread_frames(wording->profile, wording->crash->record.threads.items->stack, false, &whole);
	if (whole.count == wording->blamed->count)
		return text(wording, "stack overflow%s", place);
	FP_EACH (frame, wording->blamed)
		if (frame_is_own(frame) && frame->function && frame->function != wording->crash->site.function)
			fp_strings_id(&others, keep(wording, short_name(frame->function)));
	if (!others.texts.count)
		return text(wording, "stack overflow%s, which calls itself", place);
	return text(
		wording, "stack overflow%s, which recurses through %s%s", place,
		keep(wording, join_strings((const char **)others.texts.items, FP_MIN(others.texts.count, MOST_NAMED), ", ")),
		others.texts.count > MOST_NAMED ? ", …" : "");
}

static const char *other_signal(const struct wording *wording)
{
	const struct crash *crash = wording->crash;
	const struct fp_crash *details = &crash->record.details;
	if (details->sender)
		return text(wording, "%s, sent by %s while it was", details->signal_name ? details->signal_name : "a signal",
					details->sender == crash_thread(wording->profile, crash, 0)->pid ? "the process itself"
																					 : "another process");
	if (crash_has_signal(crash, "SIGFPE"))
		return details->signal_code == FPE_INTDIV ? "integer division by zero" : "arithmetic error";
	if (crash_has_signal(crash, "SIGILL"))
		return "illegal instruction";
	if (crash_has_signal(crash, "SIGTRAP"))
		return "trap instruction";
	if (crash_has_signal(crash, "SIGSYS"))
		return "forbidden system call";
	return details->signal_name ? details->signal_name
		   : details->signal    ? text(wording, "signal %d", details->signal)
								: "fatal signal";
}

static const char *deadlock(const struct wording *wording)
{
	const struct crash *crash = wording->crash;
	const char *title = "deadlock";
	for (size_t i = 0; i < FP_MIN(crash->cycle.count, MOST_NAMED); i++)
		title = text(wording, "%s%s%s", title, i ? " and" : "", place_of_thread(wording, crash->cycle.items[i]));
	return crash->cycle.count == 1 ? text(wording, "self-%s", title) : title;
}

static const char *waiting(const struct wording *wording, const char *place)
{
	const char *called = called_by_site(wording->blamed);
	if (!wording->blamed->count)
		return "running";
	return called ? text(wording, "waiting for %s%s", keep(wording, plain_name(called)), place)
				  : text(wording, "stopped%s", place);
}

static const char *kernel_failure(const struct wording *wording)
{
	const struct fp_crash *details = &wording->crash->record.details;
	if (details->kind == FP_CRASH_OOPS && details->has_address)
		return text(wording, details->address < 4096 ? "null pointer %s" : "%s through a wild pointer",
					details->access == FP_ACCESS_WRITE  ? "write"
					: details->access == FP_ACCESS_READ ? "read"
														: "access");
	return text(wording, "%s%s",
				details->kind == FP_CRASH_OOPS    ? "oops"
				: details->kind == FP_CRASH_PANIC ? "panic"
												  : "lockup",
				quote_of(wording));
}

static const char *title_of(const struct wording *wording)
{
	const struct crash *crash = wording->crash;
	const char *place = place_of(wording, &crash->site), *called = called_by_site(wording->blamed);
	const char *inside = called ? text(wording, ", in its call of %s", keep(wording, plain_name(called))) : "";
	struct fp_bytes condition = assertion_condition(crash->record.details.message);
	switch (crash->cause) {
	case CAUSE_NULL_POINTER:
	case CAUSE_BAD_ACCESS:
		return text(wording, "%s%s%s", bad_access(wording), place, inside);
	case CAUSE_BAD_CALL:
		return text(wording, "%s%s", bad_call(wording), place);
	case CAUSE_STACK_OVERFLOW:
		return stack_overflow(wording, place);
	case CAUSE_ASSERTION:
		return condition.size ? text(wording, "failed assertion `%.*s`%s", (int)FP_MIN(condition.size, LONGEST_QUOTE),
									 condition.data, place)
							  : text(wording, "failed assertion%s", place);
	case CAUSE_EXCEPTION:
		return text(wording, "uncaught exception%s%s", *place ? ", thrown" : "", place);
	case CAUSE_HEAP_CORRUPTION:
		return text(wording, "heap corruption%s%s%s", quote_of(wording), *place ? ", noticed" : "", place);
	case CAUSE_BUFFER_OVERFLOW:
		return text(wording, "buffer overflow%s%s",
					text_matches("*stack smashing*", crash->record.details.message) ? " on the stack" : "", place);
	case CAUSE_ABORT:
		return text(wording, "abort%s%s", quote_of(wording), place);
	case CAUSE_DEADLOCK:
		return deadlock(wording);
	case CAUSE_WAITING:
		return waiting(wording, place);
	case CAUSE_KERNEL:
		return text(wording, "%s%s", kernel_failure(wording), place);
	case CAUSE_OUT_OF_MEMORY:
		return "out of memory";
	default:
		return text(wording, "%s%s", other_signal(wording),
					*place || !crash->record.details.sender ? place : " in unknown code");
	}
}

static const char *cycle_of_threads(const struct wording *wording)
{
	const struct crash *crash = wording->crash;
	const char *sentence = "";
	for (size_t i = 0; i < FP_MIN(crash->cycle.count, MOST_NAMED); i++)
		sentence = text(wording, "%s%s%s%s waits for ", sentence,
						keep(wording, crash_thread_name(wording->profile, crash, crash->cycle.items[i])),
						place_of_thread(wording, crash->cycle.items[i]), i ? ", which" : "");
	if (crash->cycle.count > MOST_NAMED)
		return text(wording, "%sthe next of %zu threads in the cycle", sentence, crash->cycle.count);
	return crash->cycle.count == 1 ? text(wording, "%sa mutex that it holds itself", sentence)
								   : text(wording, "%sthread %d", sentence,
										  crash_thread(wording->profile, crash, crash->cycle.items[0])->tid);
}

static const char *held_up(const struct wording *wording)
{
	const struct crash *crash = wording->crash;
	size_t count = 0;
	for (size_t i = 0; i < crash->awaited.count; i++)
		count += crash->awaited.items[i] == crash->culprit && crash->record.threads.items[i].wait == FP_WAIT_MUTEX;
	return count ? text(wording, ", and holds a mutex that %zu other%s", count, count == 1 ? " wants" : "s want") : "";
}

static const char *headline_of(const struct wording *wording)
{
	const struct crash *crash = wording->crash;
	const struct thread *thread = crash_thread(wording->profile, crash, 0);
	const char *program = thread->process ? thread->process : thread->name ? thread->name : "The program";
	switch (crash->cause) {
	case CAUSE_DEADLOCK:
		return text(wording, "%s hung in a deadlock: %s", program, cycle_of_threads(wording));
	case CAUSE_WAITING:
		return text(wording, "%s shows no deadlock: %s is %s%s", program,
					keep(wording, crash_thread_name(wording->profile, crash, crash->culprit)), crash->title,
					held_up(wording));
	case CAUSE_KERNEL:
		return text(wording, "The kernel %s: %s", crash->record.details.kind == FP_CRASH_LOCKUP ? "hung" : "crashed",
					crash->title);
	case CAUSE_OUT_OF_MEMORY:
		return text(wording, "The kernel killed %s: %s", program, crash->title);
	default:
		return text(wording, "%s %s: %s", program,
					crash->cause == CAUSE_SIGNAL && crash->record.details.sender ? "was killed" : "crashed",
					crash->title);
	}
}

void crash_word(const struct profile *profile, struct crash *crash, const stack_frames *blamed,
				struct fp_strings *strings)
{
	const struct wording wording = {profile, crash, blamed, strings};
	crash->title = title_of(&wording);
	crash->headline = headline_of(&wording);
}
