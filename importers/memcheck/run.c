// Collects the reports of one run, and hands them to the sink as findings and as weights on stacks.
#include "memcheck/run.h"

#define DEFAULT_CALLERS 12

void memcheck_init(struct memcheck_run *run, struct fp_sink *sink, struct log_folder *folder, const char *source)
{
	*run = (struct memcheck_run){.sink = sink,
								 .builder = {.sink = sink, .depth_limit = DEFAULT_CALLERS},
								 .shown_leak_kinds = DEFAULT_LEAK_KINDS,
								 .error_leak_kinds = DEFAULT_LEAK_KINDS,
								 .folder = folder};
	run->map.texts = &run->texts;
	fp_begin_run(sink, source);
}

void memcheck_deinit(struct memcheck_run *run)
{
	load_map_deinit(&run->map);
	stack_builder_deinit(&run->builder);
	FP_ARRAY_FREE(&run->reports);
	FP_ARRAY_FREE(&run->stacks);
	FP_ARRAY_FREE(&run->totals);
	fp_map_deinit(&run->latest_records);
	fp_strings_deinit(&run->texts);
}

// Reads a value such as "definite,possible", "all" or "none".
static unsigned leak_kinds_in(struct fp_bytes value)
{
	unsigned kinds = fp_bytes_start_with(value, "all") ? ALL_LEAK_KINDS : 0;
	for (enum leak_kind kind = 0; kind < LEAK_KINDS; kind++)
		kinds |= (unsigned)fp_bytes_contain(value, leak_kinds[kind].option) << kind;
	return kinds;
}

void memcheck_take_option(struct memcheck_run *run, struct fp_cursor option)
{
	uint64_t callers;
	fp_skip_blanks(&option);
	if (fp_read_literal(&option, "--keep-debuginfo="))
		run->keeps_debuginfo = fp_read_literal(&option, "yes");
	else if (fp_read_literal(&option, "--leak-check="))
		run->skipped_leaks = fp_read_literal(&option, "no");
	else if (fp_read_literal(&option, "--show-leak-kinds="))
		run->shown_leak_kinds = leak_kinds_in(fp_rest(&option));
	else if (fp_read_literal(&option, "--errors-for-leak-kinds="))
		run->error_leak_kinds = leak_kinds_in(fp_rest(&option));
	else if (fp_read_literal(&option, "--track-fds="))
		run->tracks_descriptors = !fp_read_literal(&option, "no");
	else if (fp_read_literal(&option, "--undef-value-errors="))
		run->ignores_undefined_values = fp_read_literal(&option, "no");
	else if (fp_read_literal(&option, "--show-reachable=yes"))
		run->shown_leak_kinds = ALL_LEAK_KINDS;
	else if (fp_read_literal(&option, "--show-possibly-lost=no"))
		run->shown_leak_kinds &= ~(1U << LEAK_POSSIBLE);
	else if (fp_read_literal(&option, "--num-callers=") && fp_read_number(&option, 10, &callers))
		run->builder.depth_limit = (size_t)callers;
}

const char *memcheck_take_command(struct memcheck_run *run, struct fp_cursor command)
{
	if (!run->command)
		run->command = intern_bytes(&run->texts, fp_rest(&command));
	const char *program = intern_bytes(&run->texts, fp_read_token(&command));
	return program ? program + folder_length(program) : NULL;
}

size_t memcheck_add_report(struct memcheck_run *run, struct report report)
{
	report.first_stack = run->stacks.count;
	FP_PUSH(&run->reports, report);
	return run->reports.count - 1;
}

static bool is_leak(const struct report *report)
{
	return fp_bytes_start_with(fp_bytes_of(report->kind), "Leak_");
}

void memcheck_add_stack(struct memcheck_run *run, const char *title, const struct raw_frame *frames, size_t count)
{
	struct report *report = FP_LAST(&run->reports);
	bool is_from_earlier = report->stack_count || is_leak(report);
	unsigned traits = (is_from_earlier && !run->keeps_debuginfo ? STACK_NAMED_LATE : 0) |
					  (title && strstr(title, "stack allocation") ? STACK_IS_PARTIAL : 0);
	struct built_stack stack = stack_build(&run->builder, frames, count, traits, 0);
	if (!report->stack_count++)
		report->weighed = stack.of_program;
	run->saw_allocation |= is_leak(report) || (title && strstr(title, "alloc'd") && count);
	FP_PUSH(&run->stacks, (struct fp_finding_stack){title, stack.whole});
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

void memcheck_count_loss(struct memcheck_run *run, struct fp_loss loss, ...)
{
	va_list arguments;
	va_start(arguments, loss);
	FP_AUTO_FREE char *what = fp_vformat(loss.what, arguments);
	va_end(arguments);
	loss.size = sizeof(loss);
	loss.what = what;
	fp_count_loss(run->sink, &loss);
}

void memcheck_count_refusal(struct memcheck_run *run)
{
	memcheck_count_loss(
		run,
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
		return strcmp(report->kind, "FatalSignal") == 0 || !report->weighed ? 0 : events->errors;
	if (strcmp(report->kind, "Leak_StillReachable") == 0)
		return events->reachable;
	return strcmp(report->kind, "Leak_PossiblyLost") == 0 ? events->possibly_leaked : events->leaked;
}

static void hand_over_reports(struct memcheck_run *run)
{
	struct fp_sink *sink = run->sink;
	struct events events = {0};
	if (!run->is_other_tool) {
		events.leaked = fp_add_event(sink, FP_EVENT_LEAKED, FP_UNIT_BYTES);
		events.possibly_leaked = fp_add_event(sink, "possibly-leaked", FP_UNIT_BYTES);
		events.reachable = fp_add_event(sink, "reachable", FP_UNIT_BYTES);
	}
	events.errors = fp_add_event(sink, FP_EVENT_ERRORS, FP_UNIT_COUNT);
	// Indirect bytes count under their own records where a process has those, and else under the leak that holds them.
	FP_AUTO(fp_map_deinit) struct fp_map lists_indirect = {0};
	FP_EACH (report, &run->reports)
		if (strcmp(report->kind, "Leak_IndirectlyLost") == 0)
			*fp_map_at(&lists_indirect, (uint32_t)report->pid, 0) = 1;
	FP_EACH (report, &run->reports) {
		fp_thread thread = fp_add_thread(sink, report->pid, report->tid, report->process,
										 report->thread_name ? report->thread_name : report->process);
		fp_add_finding(sink, FP_INFO(fp_finding, .thread = thread, .kind = report->kind, .what = report->what,
									 .count = report->count, .bytes = report->bytes,
									 .indirect_bytes = report->indirect_bytes, .blocks = report->blocks,
									 .stacks = report->stack_count ? &run->stacks.items[report->first_stack] : NULL,
									 .stack_count = report->stack_count));
		uint64_t elsewhere = fp_map_get(&lists_indirect, (uint32_t)report->pid, 0) ? report->indirect_bytes : 0;
		uint64_t bytes = report->bytes - FP_MIN(elsewhere, report->bytes), times = FP_MAX(report->count, 1);
		fp_event event = event_of(&events, report);
		fp_add_sample(sink, FP_INFO(fp_sample, .event = event, .thread = thread, .stack = report->weighed, .cpu = -1,
									.time = FP_NO_TIME, .count = is_leak(report) ? report->blocks : times,
									.weight = is_leak(report) ? bytes : times));
	}
}

void memcheck_finish(struct memcheck_run *run)
{
	fp_set_fact(run->sink, "command", run->command);
	fp_set_fact(run->sink, "tool_version", run->map.version);
	hand_over_reports(run);
	stack_builder_report(&run->builder);
	if (run->is_other_tool)
		return;
	if (run->shows_allocator_use && !run->saw_allocation)
		count_no_allocations(run->sink);
	if (run->skipped_leaks && !run->latest_records.count)
		memcheck_count_loss(run, (struct fp_loss){.kind = FP_LOSS_LEAKS_UNLISTED,
												  .severity = FP_LOSS,
												  .what = "Valgrind was told not to look for leaks",
												  .fix = "run Valgrind with --leak-check=full"});
}
