// Findings as a compiler's diagnostics, for an editor's list of problems.
#include "common/exporter.h"
#include "common/finding_text.h"

static void write_diagnostic(const struct output *output, const struct findings_report *report,
							 const struct stack_frame *frame, const char *level, const char *message)
{
	const char *path = frame->file     ? source_path_here(report, frame->file)
					   : frame->module ? frame->module
									   : output->input_name;
	FP_AUTO_FREE char *line = frame->file && frame->line
								  ? fp_format("%s:%u:1: %s: %s", path, frame->line, level, message)
								  : fp_format("%s: %s: %s", path, level, message);
	FP_AUTO_FREE char *printable = text_printable(line);
	fprintf(output->file, "%s\n", printable);
}

// The callers of the finding's own site, and for each further stack its first place in the user's code.
static void write_notes(const struct output *output, const struct findings_report *report,
						const struct finding *finding)
{
	FP_AUTO_FREE stack_frames frames = {0};
	FP_EACH (stack, &finding->stacks) {
		bool is_main = stack == finding->stacks.items;
		size_t seen = 0;
		stack_expand(report->findings->profile, stack->stack, &frames);
		FP_EACH (frame, &frames) {
			if (!frame_is_own(frame) || (seen++ > 0) != is_main || !frame->line)
				continue;
			FP_AUTO_FREE char *function = frame_function_text(frame, !output->full_names);
			FP_AUTO_FREE char *note = is_main || !stack->title ? fp_format("called from %s", function)
															   : fp_format("%s, in %s", stack->title, function);
			write_diagnostic(output, report, frame, "note", note);
		}
	}
}

static void write_findings(const struct output *output, const struct findings_report *report)
{
	FP_EACH (finding, &report->findings->all) {
		FP_AUTO_FREE char *what = finding_message(finding);
		FP_AUTO_FREE char *function = frame_function_text(&finding->site, !output->full_names);
		FP_AUTO_FREE char *message = finding_main_stack(finding)
										 ? fp_format("%s, in %s [%s]", what, function, finding->kind)
										 : fp_format("%s [%s]", what, finding->kind);
		write_diagnostic(output, report, &finding->site, level_name(finding->level), message);
		write_notes(output, report, finding);
	}
}

const struct exporter gcc_exporter = {
	.name = "gcc",
	.summary = "FILE:LINE: diagnostics, for an editor's list of problems",
	.write_findings = write_findings,
};
