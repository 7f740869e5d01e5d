// Memcheck's text log. A report is a heading at the margin, then indented stacks and remarks. Processes interleave.
#include "memcheck/headings.h"
#include "memcheck/totals.h"

#define NONE_WAITS UINT32_MAX

struct draft_stack {
	const char *title;
	size_t first, count; // in the draft's frames
};

struct process {
	int32_t pid, tid;
	const char *name, *thread_name;
	uint32_t totals;        // an index in the run's totals
	bool is_confirmed;      // Valgrind wrote for it; a line such as "**1** done" alone may be any program's output
	bool has_summary;       // it ended in good order
	bool is_exiting;        // its HEAP SUMMARY has begun
	bool is_other_tool;     // it ran under a tool whose text is not read
	unsigned summary_kinds; // a bit for each kind of leak that the LEAK SUMMARY being read has stated
	// The report being read.
	struct fp_bytes heading;
	bool is_client_message; // the heading is the program's own, from VALGRIND_PRINTF or the like
	const char *cause;      // of a signal
	FP_ARRAY(struct draft_stack) stacks;
	raw_frames frames;
	// With -v or -s, each error is listed again at the end, behind its count.
	uint64_t repeat_count;
};

struct reader {
	struct memcheck_run *run;
	const char *path;
	bool goes_with_xml, has_banner;
	uint64_t inheritable; // the most error contexts that any process had so far, and so could pass to a fork
	uint64_t garbled;     // lines and stacks that were meant to be part of a report
	FP_ARRAY(struct process) processes;
	struct fp_map by_pid;
	// Reports with the same pid, heading and first stack wait for their counts in a circular list. A report's number
	// is its index + 1.
	struct fp_map uncounted;       // the number of each list's last report, or NONE_WAITS
	FP_ARRAY(uint32_t) next_alike; // by report; the last is followed by the first
};

static struct process_totals *totals_of(const struct reader *reader, const struct process *process)
{
	return &reader->run->totals.items[process->totals];
}

static void add_stacks(struct memcheck_run *run, const struct process *process)
{
	stack_builder_enter(&run->builder, &run->map, process->pid);
	FP_EACH (stack, &process->stacks)
		memcheck_add_stack(run, stack->title, stack->count ? &process->frames.items[stack->first] : NULL, stack->count);
}

static uint32_t *last_alike(struct reader *reader, const struct report *report)
{
	uint32_t *last =
		fp_map_at(&reader->uncounted, fp_pair(fp_strings_find(&reader->run->texts, report->what), report->weighed),
				  (uint32_t)report->pid);
	*last = *last ? *last : NONE_WAITS;
	return last;
}

static void await_count(struct reader *reader)
{
	uint32_t number = (uint32_t)reader->run->reports.count, *last = last_alike(reader, FP_LAST(&reader->run->reports));
	FP_RESIZE(&reader->next_alike, number + 1);
	uint32_t *next = reader->next_alike.items;
	next[number] = *last == NONE_WAITS ? number : next[*last];
	if (*last != NONE_WAITS)
		next[*last] = number;
	*last = number;
}

// The last report is from the list at the end of the log. Its count goes to the report that it repeats. If the log has
// lost that report, the repeat takes its place.
static void fold_repeat(struct reader *reader, struct process *process)
{
	struct memcheck_run *run = reader->run;
	uint32_t *last = last_alike(reader, FP_LAST(&run->reports)), *next = reader->next_alike.items;
	if (*last != NONE_WAITS) {
		uint32_t first = next[*last];
		run->reports.items[first - 1].count = process->repeat_count;
		next[*last] = next[first];
		*last = first == *last ? NONE_WAITS : *last;
	} else if (totals_missing_errors(run, totals_of(reader, process))) {
		FP_LAST(&run->reports)->count = process->repeat_count;
		totals_take_report(run);
		return;
	}
	run->stacks.count = FP_LAST(&run->reports)->first_stack;
	run->reports.count--;
}

// A stack that follows a message of the program's is its own logging, with two exceptions. Valgrind's replacements of
// library functions complain in this way before they abort the program, and a report may start on the message's line.
static bool is_program_logging(struct process *process)
{
	const struct raw_frame *top = process->frames.items;
	if (!process->frames.count)
		return true;
	struct fp_bytes heading = heading_after_message(process->heading);
	bool is_backtrace = top->function && strstr(top->function, "VALGRIND_PRINTF_BACKTRACE");
	if (heading.size && !is_backtrace) {
		process->heading = heading;
		return false;
	}
	return !raw_frame_is_valgrinds(top) && !(process->frames.count > 1 && raw_frame_is_valgrinds(top + 1));
}

static void keep_report(struct reader *reader, struct process *process)
{
	struct memcheck_run *run = reader->run;
	struct report report = {process->pid, process->tid, process->name, process->thread_name, .totals = process->totals};
	if (process->is_other_tool || (process->is_client_message && is_program_logging(process)))
		return;
	report.kind = kind_of_heading(process->heading, &report);
	bool is_descriptor = report.kind && strcmp(report.kind, "FdNotClosed") == 0;
	bool is_signal = report.kind && strcmp(report.kind, "FatalSignal") == 0;
	if (!process->frames.count && !is_signal && !(is_descriptor && reader->goes_with_xml && !process->stacks.count))
		return;
	report.what = intern_bytes(&run->texts, process->heading);
	if (reader->goes_with_xml) {
		if (is_descriptor)
			memcheck_count_loss(run,
								(struct fp_loss){.kind = "open-descriptor",
												 .severity = FP_LOSS,
												 .what = "left open at exit, by the log: %s",
												 .fix = "from Valgrind 3.24 on, descriptors are findings with stacks"},
								report.what);
		return;
	}
	if (process->cause)
		report.what = fp_intern_format(&run->texts, "%s: %s", report.what, process->cause);
	report.kind = report.kind ? report.kind : "Unknown";
	report.count = is_signal;
	memcheck_add_report(run, report);
	add_stacks(run, process);
	if (process->repeat_count) {
		fold_repeat(reader, process);
		process->repeat_count = 0;
		return;
	}
	if (!is_signal)
		await_count(reader);
	totals_take_report(run);
	if (!process->is_exiting) {
		// Any summary so far was asked for by a monitor command.
		process->has_summary = false;
		reader->inheritable = FP_MAX(reader->inheritable, totals_inheritable(totals_of(reader, process)));
	}
}

static void end_report(struct reader *reader, struct process *process)
{
	if (process->heading.size || process->is_client_message)
		keep_report(reader, process);
	else
		reader->garbled += process->frames.count > 0;
	process->heading.size = process->stacks.count = process->frames.count = 0;
	process->cause = NULL;
	process->is_client_message = false;
}

// A LEAK SUMMARY counts only if it states every kind. The line after it tells whether the check listed its records.
static void end_leak_summary(struct reader *reader, struct process *process, struct fp_bytes next_line)
{
	if (process->summary_kinds == ALL_LEAK_KINDS) {
		totals_of(reader, process)->is_summary_only = fp_bytes_start_with(next_line, "Rerun with --leak-check=full");
		totals_take_leak_summary(totals_of(reader, process));
	}
	process->summary_kinds = 0;
}

// "Thread 2:" or "Thread 2 name:" holds for the reports that follow.
static bool take_thread(struct reader *reader, struct process *process, struct fp_cursor text)
{
	uint64_t tid;
	if (!fp_read_literal(&text, "Thread ") || !fp_read_number(&text, 10, &tid) || tid > INT32_MAX || !text.left ||
		text.at[text.left - 1] != ':')
		return false;
	process->tid = (int32_t)tid;
	process->thread_name = intern_bytes(&reader->run->texts, fp_read_bytes(&text, text.left - 1));
	return true;
}

// Returns false for a line that is no part of a process's banner.
static bool take_banner_line(struct reader *reader, struct process *process, struct fp_cursor text)
{
	uint64_t parent;
	if (fp_read_literal(&text, "Command: ")) {
		// After an exec, or when a pid is used again, Valgrind counts from zero.
		process->totals = totals_begin(reader->run, process->pid, reader->path);
		process->name = memcheck_take_command(reader->run, text);
		process->has_summary = process->is_exiting = false;
		reader->has_banner = true;
	} else if (fp_read_literal(&text, "Parent PID: ") && fp_read_number(&text, 10, &parent)) {
		totals_of(reader, process)->parent = parent <= INT32_MAX ? (int32_t)parent : 0;
	} else if (fp_bytes_start_with(fp_rest(&text), MEMCHECK_BANNER)) {
		process->is_other_tool = false;
	} else if (is_other_tools_banner(fp_rest(&text))) {
		process->is_other_tool = true;
	} else {
		return false;
	}
	return true;
}

// Returns false for a line that starts none of Valgrind's summaries.
static bool take_summary_heading(struct reader *reader, struct process *process, struct fp_cursor text)
{
	struct process_totals *totals = totals_of(reader, process);
	if (fp_bytes_start_with(fp_rest(&text), "ERROR SUMMARY:")) {
		process->has_summary = true;
		totals->has_error_summary =
			!reader->goes_with_xml && read_error_summary(text, &totals->errors, &totals->contexts);
	} else if (fp_read_literal(&text, "HEAP SUMMARY:")) {
		process->is_exiting = true;
		process->has_summary = false;
		totals_end_check(totals);
	} else if (fp_read_literal(&text, "All heap blocks were freed")) {
		totals_take_all_freed(totals);
	} else if (fp_read_literal(&text, "FILE DESCRIPTORS:")) {
		reader->run->tracks_descriptors = true;
	} else {
		return false;
	}
	return true;
}

static void take_margin_line(struct reader *reader, struct process *process, struct fp_cursor text)
{
	struct memcheck_run *run = reader->run;
	struct fp_cursor counted = text;
	uint64_t count;
	// The monitor command block_list repeats a loss record, and then lists its blocks as "0x4A440E0[100]".
	if (fp_bytes_start_with(fp_rest(&text), "0x") && fp_bytes_contain(process->heading, " loss record "))
		process->frames.count = 0;
	end_report(reader, process);
	end_leak_summary(reader, process, fp_rest(&text));
	if (take_banner_line(reader, process, text) || take_summary_heading(reader, process, text))
		return;
	if (fp_read_literal(&text, "More than ") && fp_bytes_contain(fp_rest(&text), "not reporting any more")) {
		memcheck_count_loss(run,
							(struct fp_loss){.kind = "error-limit",
											 .severity = FP_INCOMPLETE,
											 .what = "Valgrind reached its limit of errors and stopped reporting them",
											 .fix = "pass Valgrind --error-limit=no"});
	} else if (read_grouped_number(&counted, &count) && fp_read_literal(&counted, " errors in context ")) {
		process->repeat_count = count;
	} else if (!take_thread(reader, process, text)) {
		process->heading = fp_rest(&text);
	}
}

static void take_summary_line(struct reader *reader, struct process *process, struct fp_cursor text)
{
	struct process_totals *totals = totals_of(reader, process);
	uint64_t number;
	if (fp_read_literal(&text, "total heap usage:") && read_grouped_number(&text, &number)) {
		reader->run->shows_allocator_use = true;
		reader->run->saw_allocation |= number > 0;
	}
	if (reader->goes_with_xml)
		return;
	if (fp_read_literal(&text, "in use at exit:"))
		read_grouped_number(&text, &totals->in_use_at_exit);
	for (enum leak_kind kind = 0; kind < LEAK_KINDS; kind++)
		if (fp_read_literal(&text, leak_kinds[kind].phrase) && fp_read_literal(&text, ":") &&
			read_grouped_number(&text, &number) && skip_past(&text, " bytes in ")) {
			totals->summary_bytes[kind] = number;
			read_grouped_number(&text, &totals->summary_blocks[kind]);
			process->summary_kinds |= 1U << kind;
			if (kind == LEAK_DEFINITE || kind == LEAK_INDIRECT)
				totals->in_use_at_exit = FP_MAX(totals->in_use_at_exit, number);
		}
}

static void take_indented_line(struct reader *reader, struct process *process, struct fp_cursor text)
{
	struct fp_strings *texts = &reader->run->texts;
	struct fp_cursor place = text;
	struct raw_frame frame;
	bool is_first = fp_read_literal(&place, "at ");
	if ((is_first || fp_read_literal(&place, "by ")) && raw_frame_parse(place, texts, &frame)) {
		if (!process->stacks.count || (is_first && FP_LAST(&process->stacks)->count))
			FP_PUSH(&process->stacks, (struct draft_stack){.first = process->frames.count});
		FP_PUSH(&process->frames, frame);
		FP_LAST(&process->stacks)->count++;
	} else if (!fp_bytes_start_with(process->heading, "Process terminating")) {
		take_summary_line(reader, process, text);
		FP_PUSH(&process->stacks, (struct draft_stack){intern_bytes(texts, fp_rest(&text)), process->frames.count});
	} else if (!process->frames.count) {
		// What follows a signal's stack is general advice.
		process->cause = intern_bytes(texts, fp_rest(&text));
	}
}

static struct process *process_of(struct reader *reader, int32_t pid)
{
	uint32_t *number = fp_map_at(&reader->by_pid, (uint32_t)pid, 0);
	if (!*number) {
		// A fork has no banner, and runs the same program as some process before it.
		const char *name = reader->processes.count == 1 ? reader->processes.items[0].name : NULL;
		uint32_t totals = totals_begin(reader->run, pid, reader->path);
		reader->run->totals.items[totals].inherited = reader->inheritable;
		FP_PUSH(&reader->processes, (struct process){.pid = pid, .tid = 1, .name = name, .totals = totals});
		*number = (uint32_t)reader->processes.count;
	}
	return &reader->processes.items[*number - 1];
}

static void take_verbose_line(struct memcheck_run *run, struct fp_cursor text)
{
	memcheck_take_option(run, text);
	run->shows_options |= fp_bytes_start_with(fp_rest(&text), "Valgrind options:");
	if (fp_read_literal(&text, "Arch and hwcaps:")) {
		fp_set_fact(run->sink, "arch", run->map.arch);
		run->builder.is_arm = fp_arch_named(run->map.arch) == FP_ARCH_ARM;
	} else if (fp_read_literal(&text, "TT/TC: initialise sector")) {
		// The program is running, and from here on the first call of each replaced function is logged.
		run->shows_allocator_use = true;
	} else if (fp_read_literal(&text, "REDIR:") && skip_past(&text, " redirected to ")) {
		run->saw_allocation |= fp_bytes_contain(fp_rest(&text), "alloc") ||
							   fp_bytes_contain(fp_rest(&text), "operator new") ||
							   fp_bytes_contain(fp_rest(&text), "memalign");
	}
}

// Valgrind's prefix with something other than a space after it, as when the log was pasted through a web page.
static bool has_spoilt_prefix(const struct reader *reader, struct fp_cursor line)
{
	uint64_t pid;
	return fp_read_literal(&line, "==") && fp_read_number(&line, 10, &pid) && fp_read_literal(&line, "==") &&
		   (!reader->processes.count || fp_map_get(&reader->by_pid, pid, 0));
}

static void take_client_message(struct reader *reader, const struct log_line *line)
{
	struct process *process = process_of(reader, line->pid);
	end_report(reader, process);
	process->heading = fp_bytes_trim(fp_rest(&line->text));
	process->is_client_message = true;
}

static void take_line(struct reader *reader, struct fp_cursor whole)
{
	struct log_line line;
	if (!log_line_parse(whole, &line)) {
		reader->garbled += has_spoilt_prefix(reader, whole);
		if (fp_bytes_contain(fp_rest(&whole), "valgrind:  Fatal error at startup"))
			memcheck_count_refusal(reader->run);
		return;
	}
	reader->garbled += fp_bytes_contain(fp_rest(&line.text), "\r==");
	if (line.channel == LOG_CLIENT) {
		take_client_message(reader, &line);
		return;
	}
	load_map_take_line(&reader->run->map, &line);
	if (line.channel == LOG_VERBOSE) {
		take_verbose_line(reader->run, line.text);
		return;
	}
	struct process *process = process_of(reader, line.pid);
	struct fp_cursor text = fp_cursor_over(fp_bytes_trim(fp_rest(&line.text)), false);
	process->is_confirmed = true;
	if (!text.left) {
		end_report(reader, process);
		end_leak_summary(reader, process, fp_rest(&text));
	} else if (text.at == line.text.at) {
		take_margin_line(reader, process, text);
	} else {
		take_indented_line(reader, process, text);
	}
}

static void judge_ending(struct reader *reader, struct process *process, const char *path)
{
	bool is_cut_in_report = process->frames.count && !process->is_client_message;
	bool is_quiet = !reader->has_banner && !process->is_exiting;
	end_report(reader, process);
	end_leak_summary(reader, process, fp_bytes_of(""));
	if (totals_of(reader, process)->check_has_records && (process->has_summary || (is_quiet && !is_cut_in_report)))
		totals_end_check(totals_of(reader, process));
	if (reader->goes_with_xml || process->has_summary || process->is_other_tool || !process->is_confirmed)
		return;
	if (!is_quiet)
		memcheck_count_loss(
			reader->run,
			(struct fp_loss){
				.kind = "unfinished",
				.severity = FP_INCOMPLETE,
				.what = "%s has no summary of process %d: it was killed, ran another program, or the log is truncated",
				.fix = "stop the program with SIGTERM, not SIGKILL; --trace-children=yes follows an exec"},
			path, process->pid);
	else
		memcheck_count_loss(
			reader->run,
			(struct fp_loss){.kind = "no-summary",
							 .severity = is_cut_in_report ? FP_LOSS : FP_NOTE,
							 .what = is_cut_in_report
										 ? "%s ends inside a report, whose stack may be truncated"
										 : "%s has no summary, so nothing shows that the run reached its end",
							 .fix = "run Valgrind without -q"},
			path);
}

bool log_goes_with_xml(struct fp_file *file)
{
	return fp_bytes_contain(fp_file_text(file), "--    --xml=yes");
}

struct fp_error *read_memcheck_log(struct memcheck_run *run, struct fp_file *file)
{
	struct reader reader = {.run = run, .path = fp_file_path(file), .goes_with_xml = log_goes_with_xml(file)};
	struct fp_bytes contents;
	FP_TRY(fp_file_contents(file, &contents));
	for (struct fp_cursor lines = fp_cursor_over(contents, false), line; fp_read_line(&lines, &line);) {
		take_line(&reader, line);
		fp_progress(run->sink, contents.size - lines.left, contents.size);
	}
	FP_EACH (process, &reader.processes) {
		judge_ending(&reader, process, fp_file_path(file));
		FP_ARRAY_FREE(&process->stacks);
		FP_ARRAY_FREE(&process->frames);
	}
	if (reader.garbled && !reader.goes_with_xml)
		memcheck_count_loss(
			run,
			(struct fp_loss){
				.kind = "garbled-log",
				.severity = FP_INCOMPLETE,
				.count = reader.garbled,
				.what = "places in %s could not be read: its spaces were changed, or a report lacks its heading",
				.fix = "copy the log as a file, not through a terminal or a web page"},
			fp_file_path(file));
	FP_ARRAY_FREE(&reader.processes);
	fp_map_deinit(&reader.by_pid);
	fp_map_deinit(&reader.uncounted);
	FP_ARRAY_FREE(&reader.next_alike);
	return load_map_check(&run->map, fp_file_path(file));
}
