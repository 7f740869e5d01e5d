// Formats the circumstances and stacks of crashes.
#include "common/crash_text.h"

#include "analysis/crashes/headline.h"
#include "analysis/crashes/thread_stack.h"
#include "analysis/frames/names.h"
#include "base/format.h"
#include "common/finding_text.h"

#include <time.h>

char *crash_time_text(int64_t time)
{
	char text[64];
	struct tm parts;
	return time && gmtime_r(&(time_t){time}, &parts) && strftime(text, sizeof(text), "%FT%TZ", &parts) ? fp_strdup(text)
																									   : NULL;
}

char *names_text(const struct fp_strings *names, size_t most)
{
	size_t count = names->texts.count;
	FP_AUTO_FREE char *list = count ? join_strings((const char **)names->texts.items, FP_MIN(count, most), ", ") : NULL;
	return count > most ? fp_format("%s and %zu more", list, count - most) : FP_MOVE(list);
}

char *crash_circumstances(const struct profile *profile, const struct crash *crash)
{
	const struct fp_crash *details = &crash->record.details;
	const struct thread *first = crash_thread(profile, crash, 0);
	const struct run *run = &profile->runs.items[crash->record.run];
	FP_AUTO(fp_strings_deinit) struct fp_strings parts = {0};
	FP_AUTO_FREE char *thread = crash_thread_name(profile, crash, 0), *time = crash_time_text(details->time);
	const char *text = details->kind == FP_CRASH_SNAPSHOT ? "Snapshot"
					   : details->signal_name             ? details->signal_name
					   : details->signal                  ? fp_intern_format(&parts, "Signal %d", details->signal)
														  : "Fault";
	if (details->has_address)
		text = fp_intern_format(&parts, "%s at address 0x%jx", text, (uintmax_t)details->address);
	if (details->sender && details->sender != first->pid)
		text = fp_intern_format(&parts, "%s from process %d", text, details->sender);
	if (details->kind != FP_CRASH_SNAPSHOT)
		text = crash_is_of_kernel(crash) && !details->has_address ? fp_intern_format(&parts, "In %s", thread)
																  : fp_intern_format(&parts, "%s in %s", text, thread);
	if (first->pid >= 0 && (first->pid != first->tid || details->kind == FP_CRASH_SNAPSHOT))
		text = fp_intern_format(&parts, "%s of process %d", text, first->pid);
	if (run->board)
		text = fp_intern_format(&parts, "%s, on %s", text, run->board);
	if (time)
		text = fp_intern_format(&parts, "%s, at %s", text, time);
	if (details->log_line)
		text = fp_intern_format(&parts, "%s, in line %ju of %s", text, (uintmax_t)details->log_line,
								base_name(run->source));
	return fp_format("%s.", text);
}

char *crash_stack_title(const struct profile *profile, const struct crash *crash, size_t number)
{
	const struct fp_crash_thread *thread = &crash->record.threads.items[number];
	size_t awaited = crash->awaited.items[number];
	FP_AUTO_FREE char *name = crash_thread_name(profile, crash, number);
	FP_AUTO_FREE char *other = awaited == NO_THREAD ? NULL : crash_thread_name(profile, crash, awaited);
	if (other)
		return fp_format(thread->wait == FP_WAIT_JOIN ? "Stack of %s, which waits for %s to end"
													  : "Stack of %s, which waits for a mutex that %s holds",
						 name, other);
	if (!thread->state)
		return fp_format("Stack of %s", name);
	return fp_format("Stack of %s, %s%s%s", name, thread->state, thread->wait_channel ? " in " : "",
					 thread->wait_channel ? thread->wait_channel : "");
}

// Leaves the frames from the site to the outermost own one. Returns the function that the site called.
static const char *trim_runtime(stack_frames *frames, bool is_truncated)
{
	const struct stack_frame *site = best_site(frames);
	const char *called = called_by_site(frames);
	if (!site || !frame_is_own(site))
		return NULL;
	while (!is_truncated && !frame_is_own(FP_LAST(frames)))
		frames->count--;
	for (const struct stack_frame *frame = frames->items; frame < site; frame++)
		if (frame->code != CODE_RUNTIME || (frame->function && *frame->function == '['))
			return NULL;
	frames->count -= (size_t)(site - frames->items);
	memmove(frames->items, site, frames->count * sizeof(*site));
	return called;
}

struct shown_stack crash_shown_stack(const struct profile *profile, const struct fp_crash_thread *thread, bool is_whole)
{
	struct shown_stack shown = {0};
	FP_AUTO_FREE stack_frames frames = {0};
	stack_expand_whole(profile, is_whole ? thread->kernel_stack : 0, &frames);
	FP_EACH (frame, &frames)
		FP_PUSH(&shown.frames, (struct shown_frame){*frame});
	shown.ending = thread_frames(profile, thread->stack, true, &frames);
	shown.called = is_whole ? NULL : trim_runtime(&frames, shown.ending);
	for (size_t i = 0; i < frames.count;) {
		struct recursion recursion = is_whole ? (struct recursion){0} : recursion_at(&frames, i);
		for (size_t step = 0; step < FP_MAX(recursion.period, 1); step++) {
			const struct stack_frame *frame = &frames.items[i + step];
			size_t folded = step + 1 == recursion.period ? recursion.length - recursion.period : 0;
			FP_PUSH(&shown.frames, (struct shown_frame){*frame, frame_is_guessed(profile, thread, frame), folded});
		}
		i += FP_MAX(recursion.length, 1);
	}
	if (!frames.count && !shown.ending)
		shown.ending =
			text_equal(thread->state, "running") ? "[running, so its stack could not be read]" : "[no stack]";
	return shown;
}

static const char *frame_line(const struct shown_stack *stack, const struct shown_frame *shown, bool full_names,
							  struct fp_strings *strings)
{
	const struct stack_frame *frame = &shown->frame;
	bool is_first = shown == stack->frames.items;
	if (frame->function && *frame->function == '[')
		return fp_intern_format(strings, "     %s",
								is_signal_mark(frame) ? "[signal handler called]" : frame->function);
	FP_AUTO_FREE char *function = frame_function_text(frame, !full_names),
					  *place = frame_place_text(frame, !full_names);
	FP_AUTO_FREE char *called = is_first && stack->called ? short_name(stack->called) : NULL;
	return fp_intern_format(strings, "  %s %s (%s%s%s)%s%s", is_first ? "at" : "by", function,
							frame->module || frame->file ? place : "no code is mapped there",
							frame->is_inlined ? ", inlined" : "", shown->is_guessed ? ", guessed" : "",
							called ? ", in its call of " : "", called ? called : "");
}

void crash_stack_lines(const struct shown_stack *stack, bool full_names, struct fp_strings *strings, string_list *lines)
{
	FP_EACH (shown, &stack->frames) {
		FP_PUSH(lines, frame_line(stack, shown, full_names, strings));
		if (shown->folded)
			FP_PUSH(lines, fp_intern_format(strings, "     [%s more frames of this recursion]",
											format_count(shown->folded).text));
	}
	if (stack->ending)
		FP_PUSH(lines, fp_intern_format(strings, "     %s", stack->ending));
}
