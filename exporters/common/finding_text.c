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

void finding_stack_lines(const struct profile *profile, const struct finding *finding, bool is_short,
						 struct fp_strings *strings, string_list *lines)
{
	FP_AUTO_FREE stack_frames frames = {0};
	FP_AUTO(distinct_names_deinit) struct distinct_names names = {0};
	FP_EACH (stack, &finding->stacks) {
		stack_expand(profile, stack->stack, &frames);
		FP_EACH (frame, &frames)
			distinct_names_add(&names, is_short && frame->function && *frame->function != '(' ? frame->function : NULL);
	}
	FP_EACH (stack, &finding->stacks) {
		if (stack->title)
			FP_PUSH(lines, stack->title);
		stack_expand(profile, stack->stack, &frames);
		FP_EACH (frame, &frames) {
			FP_AUTO_FREE char *function = frame_function_text(frame, false);
			FP_AUTO_FREE char *place = frame_place_text(frame, is_short);
			FP_PUSH(lines,
					fp_intern_format(strings, "  %s %s (%s%s%s)", frame == frames.items ? "at" : "by",
									 distinct_name(&names, function), place, frame->is_inlined ? ", inlined" : "",
									 frame->is_inferred ? ", inferred" : ""));
		}
	}
}

const char *source_path_here(const struct findings_report *report, const char *file)
{
	const struct source_text *text = sources_find(report->sources, file);
	return text && access(text->found_at, R_OK) == 0 ? text->found_at : file;
}
