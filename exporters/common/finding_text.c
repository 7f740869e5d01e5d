// Formats the messages, frames and stacks of findings.
#include "common/finding_text.h"

#include "analysis/frames/distinct_names.h"
#include "analysis/frames/names.h"
#include "common/wording.h"

#include <inttypes.h>
#include <unistd.h>

char *finding_message(const struct finding *finding)
{
	return fp_strdup(finding->details.message ? finding->details.message
					 : *finding->what         ? finding->what
											  : finding->kind);
}

char *frame_function_text(const struct stack_frame *frame, bool is_short)
{
	if (!frame->function)
		return fp_format("0x%" PRIx64, frame->address);
	return is_short && *frame->function != '(' ? short_name(frame->function) : fp_strdup(frame->function);
}

char *frame_place_text(const struct stack_frame *frame, bool is_short)
{
	const char *path = frame->file ? frame->file : frame->module ? frame->module : "?";
	path = is_short ? base_name(path) : path;
	return frame->file && frame->line ? fp_format("%s:%u", path, frame->line) : fp_strdup(path);
}

static void add_names(struct distinct_names *names, const stack_frames *frames)
{
	FP_EACH (frame, frames)
		distinct_names_add(names, frame->function && *frame->function != '(' ? frame->function : NULL);
}

// Names the functions below the own frame: the one that it called, and the innermost.
static const char *callees_text(const stack_frames *frames, const struct stack_frame *site,
								struct distinct_names *names, struct fp_strings *strings)
{
	if (site == frames->items)
		return "";
	FP_AUTO_FREE char *called = frame_function_text(site - 1, false),
					  *innermost = frame_function_text(frames->items, false);
	if (site - 1 == frames->items)
		return fp_intern_format(strings, ", in its call of %s", distinct_name(names, called));
	return fp_intern_format(strings, ", in its call of %s → %s%s", distinct_name(names, called),
							site - 2 > frames->items ? "… → " : "", distinct_name(names, innermost));
}

static void add_lines(const stack_frames *frames, bool is_short, struct distinct_names *names,
					  struct fp_strings *strings, string_list *lines)
{
	const struct stack_frame *site = is_short ? own_site(frames) : NULL, *first = site ? site : frames->items;
	FP_EACH (frame, frames) {
		if (frame < first)
			continue;
		FP_AUTO_FREE char *function = frame_function_text(frame, false);
		FP_AUTO_FREE char *place = frame_place_text(frame, is_short);
		FP_PUSH(lines, fp_intern_format(strings, "  %s %s (%s%s%s)%s", frame == first ? "at" : "by",
										distinct_name(names, function), place, frame->is_inlined ? ", inlined" : "",
										frame->is_inferred ? ", inferred" : "",
										frame == site ? callees_text(frames, site, names, strings) : ""));
	}
}

void stack_lines_from_own(const struct profile *profile, uint32_t stack, struct fp_strings *strings, string_list *lines)
{
	FP_AUTO_FREE stack_frames frames = {0};
	FP_AUTO(distinct_names_deinit) struct distinct_names names = {0};
	stack_expand(profile, stack, &frames);
	add_names(&names, &frames);
	add_lines(&frames, true, &names, strings, lines);
}

void finding_stack_lines(const struct profile *profile, const struct finding *finding, bool is_short,
						 struct fp_strings *strings, string_list *lines)
{
	FP_AUTO_FREE stack_frames frames = {0};
	FP_AUTO(distinct_names_deinit) struct distinct_names names = {0};
	for (size_t i = 0; is_short && i < finding->stacks.count; i++) {
		stack_expand(profile, finding->stacks.items[i].stack, &frames);
		add_names(&names, &frames);
	}
	FP_EACH (stack, &finding->stacks) {
		if (stack->title)
			FP_PUSH(lines, stack->title);
		stack_expand(profile, stack->stack, &frames);
		add_lines(&frames, is_short, &names, strings, lines);
	}
}

const char *source_path_here(const struct findings_report *report, const char *file)
{
	const struct source_text *text = sources_find(report->sources, file);
	return text && access(text->found_at, R_OK) == 0 ? text->found_at : file;
}
