#include "memcheck/session.h"

#define DEFAULT_CALLERS 12

void session_init(struct session *session, struct fp_sink *sink, const char *source)
{
	*session = (struct session){.sink = sink, .builder = {.sink = sink, .depth_limit = DEFAULT_CALLERS}};
	session->map.texts = &session->texts;
	fp_begin_run(sink, source);
}

void session_deinit(struct session *session)
{
	load_map_deinit(&session->map);
	stack_builder_deinit(&session->builder);
	FP_ARRAY_FREE(&session->reports);
	FP_ARRAY_FREE(&session->stacks);
	fp_strings_deinit(&session->texts);
}

void session_take_option(struct session *session, struct fp_cursor option)
{
	uint64_t callers;
	fp_skip_blanks(&option);
	if (fp_read_literal(&option, "--keep-debuginfo="))
		session->keeps_debuginfo = fp_read_literal(&option, "yes");
	else if (fp_read_literal(&option, "--leak-check="))
		session->skipped_leaks = fp_read_literal(&option, "no");
	else if (fp_read_literal(&option, "--num-callers=") && fp_read_number(&option, 10, &callers))
		session->builder.depth_limit = (size_t)callers;
}

const char *session_take_command(struct session *session, struct fp_cursor command)
{
	if (!session->command)
		session->command = intern_bytes(&session->texts, fp_rest(&command));
	const char *program = intern_bytes(&session->texts, fp_read_token(&command));
	return program ? program + folder_length(program) : NULL;
}

size_t session_add_report(struct session *session, struct report report)
{
	report.first_stack = session->stacks.count;
	FP_PUSH(&session->reports, report);
	return session->reports.count - 1;
}

static bool is_leak(const struct report *report)
{
	return fp_bytes_start_with(fp_bytes_of(report->kind), "Leak_");
}

void session_add_stack(struct session *session, const char *title, const struct raw_frame *frames, size_t count)
{
	struct report *report = FP_LAST(&session->reports);
	bool is_from_earlier = report->stack_count || is_leak(report);
	unsigned traits = (is_from_earlier && !session->keeps_debuginfo ? STACK_NAMED_LATE : 0) |
					  (title && strstr(title, "stack allocation") ? STACK_IS_PARTIAL : 0);
	struct built_stack stack = stack_build(&session->builder, frames, count, traits, 0);
	if (!report->stack_count++)
		report->weighed = stack.of_program;
	session->saw_allocation |= is_leak(report) || (title && strstr(title, "alloc'd") && count);
	FP_PUSH(&session->stacks, (struct fp_finding_stack){title, stack.whole});
}

bool read_leak_sizes(struct fp_cursor *text, struct report *report)
{
	uint64_t bytes, blocks, indirect = 0, direct;
	if (!read_grouped_number(text, &bytes))
		return false;
	// A leak search that the program asks for adds the changes since the last one: "32 (+16) (16 (+8) direct, ...".
	struct fp_cursor split = *text;
	if (skip_past(&split, " direct,") && read_grouped_number(&split, &indirect) &&
		__builtin_sub_overflow(bytes, indirect, &direct))
		return false;
	if (!skip_past(text, " bytes in ") || !read_grouped_number(text, &blocks) || !skip_past(text, " blocks are "))
		return false;
	report->bytes = bytes;
	report->indirect_bytes = indirect;
	report->blocks = blocks;
	return true;
}

void session_count_loss(struct session *session, struct fp_loss loss, ...)
{
	va_list arguments;
	va_start(arguments, loss);
	FP_AUTO_FREE char *what = fp_vformat(loss.what, arguments);
	va_end(arguments);
	loss.size = sizeof(loss);
	loss.what = what;
	fp_count_loss(session->sink, &loss);
}

void session_count_refusal(struct session *session)
{
	session_count_loss(
		session,
		(struct fp_loss){.kind = "not-started",
						 .severity = FP_INCOMPLETE,
						 .what = "Valgrind stopped before the program started, so nothing was checked",
						 .fix = "see Valgrind's standard error; most often the board lacks symbols for its dynamic "
								"loader: install libc's debug package, or leave ld.so unstripped"});
}

struct events {
	fp_event leaked, possibly_leaked, reachable, errors;
};

static fp_event event_of(const struct events *events, const struct report *report)
{
	if (!is_leak(report))
		return strcmp(report->kind, "FatalSignal") == 0 ? 0 : events->errors;
	if (strcmp(report->kind, "Leak_StillReachable") == 0)
		return events->reachable;
	return strcmp(report->kind, "Leak_PossiblyLost") == 0 ? events->possibly_leaked : events->leaked;
}

// Returns the bytes that are definitely or indirectly lost.
static uint64_t hand_over_reports(struct session *session)
{
	struct fp_sink *sink = session->sink;
	struct events events = {0};
	if (!session->is_other_tool) {
		events.leaked = fp_add_event(sink, FP_EVENT_LEAKED, FP_UNIT_BYTES);
		events.possibly_leaked = fp_add_event(sink, "possibly-leaked", FP_UNIT_BYTES);
		events.reachable = fp_add_event(sink, "reachable", FP_UNIT_BYTES);
	}
	events.errors = fp_add_event(sink, FP_EVENT_ERRORS, FP_UNIT_COUNT);
	// Indirect bytes count under their own records where a process has those, and else under the leak that holds them.
	FP_AUTO(fp_map_deinit) struct fp_map lists_indirect = {0};
	FP_EACH (report, &session->reports)
		if (strcmp(report->kind, "Leak_IndirectlyLost") == 0)
			*fp_map_at(&lists_indirect, (uint32_t)report->pid, 0) = 1;
	uint64_t leaked = 0;
	FP_EACH (report, &session->reports) {
		fp_thread thread = fp_add_thread(sink, report->pid, report->tid, report->process,
										 report->thread_name ? report->thread_name : report->process);
		fp_add_finding(sink, FP_INFO(fp_finding, .thread = thread, .kind = report->kind, .what = report->what,
									 .count = report->count, .bytes = report->bytes,
									 .indirect_bytes = report->indirect_bytes, .blocks = report->blocks,
									 .stacks = report->stack_count ? &session->stacks.items[report->first_stack] : NULL,
									 .stack_count = report->stack_count));
		uint64_t elsewhere = fp_map_get(&lists_indirect, (uint32_t)report->pid, 0) ? report->indirect_bytes : 0;
		uint64_t bytes = report->bytes - FP_MIN(elsewhere, report->bytes), times = FP_MAX(report->count, 1);
		fp_event event = event_of(&events, report);
		leaked += event && event == events.leaked ? bytes : 0;
		fp_add_sample(sink, FP_INFO(fp_sample, .event = event, .thread = thread, .stack = report->weighed, .cpu = -1,
									.time = FP_NO_TIME, .count = is_leak(report) ? report->blocks : times,
									.weight = is_leak(report) ? bytes : times));
	}
	return leaked;
}

void session_finish(struct session *session)
{
	fp_set_fact(session->sink, "command", session->command);
	fp_set_fact(session->sink, "tool_version", session->map.version);
	uint64_t leaked = hand_over_reports(session);
	stack_builder_report(&session->builder);
	if (session->is_other_tool)
		return;
	if (session->shows_allocator_use && !session->saw_allocation)
		count_no_allocations(session->sink);
	struct fp_loss unlisted = {.kind = FP_LOSS_LEAKS_UNLISTED, .severity = FP_LOSS, .fix = "run Valgrind with --leak-check=full"};
	if (session->leaked_in_summaries > leaked) {
		unlisted.count = session->leaked_in_summaries - leaked;
		unlisted.what = "bytes are lost by Valgrind's summary, but have no loss record";
	} else if (session->skipped_leaks) {
		unlisted.what = "Valgrind was told not to look for leaks";
	}
	if (unlisted.what)
		session_count_loss(session, unlisted);
}
