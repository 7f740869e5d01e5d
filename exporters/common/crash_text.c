// Formats the circumstances and stacks of crashes.
#include "common/crash_text.h"

#include "analysis/crashes/headline.h"
#include "analysis/crashes/thread_stack.h"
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

char *crash_wait_text(const struct profile *profile, const struct crash *crash, size_t thread)
{
	size_t awaited = crash->awaited.items[thread];
	if (awaited == NO_THREAD)
		return NULL;
	FP_AUTO_FREE char *name = crash_thread_name(profile, crash, awaited);
	return fp_format(crash->record.threads.items[thread].wait == FP_WAIT_JOIN ? "waits for %s to end"
																			  : "waits for a mutex that %s holds",
					 name);
}

struct stack_writer {
	const struct profile *profile;
	const struct fp_crash_thread *thread;
	bool full_names;
	struct fp_strings *strings;
	string_list *lines;
	size_t first_line;
};

static void add_frame(const struct stack_writer *writer, const struct stack_frame *frame, const char *remark)
{
	FP_AUTO_FREE char *function = frame_function_text(frame, !writer->full_names);
	FP_AUTO_FREE char *place = frame_place_text(frame, !writer->full_names);
	const char *word = writer->lines->count == writer->first_line ? "at" : "by";
	if (frame->function && *frame->function == '[')
		FP_PUSH(writer->lines, fp_intern_format(writer->strings, "     %s",
												is_signal_mark(frame) ? "[signal handler called]" : frame->function));
	else
		FP_PUSH(writer->lines,
				fp_intern_format(writer->strings, "  %s %s (%s%s%s)%s", word, function,
								 frame->module || frame->file ? place : "no code is mapped there",
								 frame->is_inlined ? ", inlined" : "",
								 frame_is_guessed(writer->profile, writer->thread, frame) ? ", guessed" : "", remark));
}

// Leaves the frames from the site to the outermost own one. Returns what stands for those above the site.
static const char *trim_runtime(const struct stack_writer *writer, stack_frames *frames, bool is_truncated)
{
	const struct stack_frame *site = best_site(frames);
	const char *called = called_by_site(frames);
	if (!site || !frame_is_own(site))
		return "";
	while (!is_truncated && !frame_is_own(FP_LAST(frames)))
		frames->count--;
	for (const struct stack_frame *frame = frames->items; frame < site; frame++)
		if (frame->code != CODE_RUNTIME || (frame->function && *frame->function == '['))
			return "";
	frames->count -= (size_t)(site - frames->items);
	memmove(frames->items, site, frames->count * sizeof(*site));
	FP_AUTO_FREE char *name = called ? frame_function_text(&(struct stack_frame){called}, true) : NULL;
	return name ? fp_intern_format(writer->strings, ", in its call of %s", name) : "";
}

void crash_stack_lines(const struct profile *profile, const struct fp_crash_thread *thread, bool is_whole,
					   bool full_names, struct fp_strings *strings, string_list *lines)
{
	const struct stack_writer writer = {profile, thread, full_names, strings, lines, lines->count};
	FP_AUTO_FREE stack_frames frames = {0};
	stack_expand_whole(profile, is_whole ? thread->kernel_stack : 0, &frames);
	FP_EACH (frame, &frames)
		add_frame(&writer, frame, "");
	const char *truncation = thread_frames(profile, thread->stack, true, &frames);
	const char *remark = is_whole ? "" : trim_runtime(&writer, &frames, truncation);
	for (size_t i = 0; i < frames.count;) {
		struct recursion recursion = is_whole ? (struct recursion){0} : recursion_at(&frames, i);
		for (size_t shown = 0; shown < FP_MAX(recursion.period, 1); shown++, remark = "")
			add_frame(&writer, &frames.items[i + shown], remark);
		if (recursion.period)
			FP_PUSH(lines, fp_intern_format(strings, "     [%s more frames of this recursion]",
											format_count(recursion.length - recursion.period).text));
		i += FP_MAX(recursion.length, 1);
	}
	if (truncation)
		FP_PUSH(lines, fp_intern_format(strings, "     %s", truncation));
	if (!frames.count && !truncation)
		FP_PUSH(lines, text_equal(thread->state, "running") ? "     [running, so its stack could not be read]"
															: "     [no stack]");
}
