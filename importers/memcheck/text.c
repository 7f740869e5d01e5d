// Memcheck's text log. A report is a heading at the margin, then indented stacks and remarks. Processes interleave.
#include "memcheck/run.h"

#define NONE_WAITS UINT32_MAX

struct draft_stack {
	const char *title;
	size_t first, count; // in the draft's frames
};

struct process {
	int32_t pid, tid;
	const char *name, *thread_name;
	bool has_summary;
	uint64_t leaked;
	// The report being read.
	struct fp_bytes heading;
	const char *cause; // of a signal
	FP_ARRAY(struct draft_stack) stacks;
	raw_frames frames;
	// With -v or -s, each error is listed again at the end, behind its count.
	uint64_t repeat_count;
};

struct reader {
	struct memcheck_run *run;
	bool goes_with_xml, has_banner;
	uint64_t garbled; // lines and stacks that were meant to be part of a report
	FP_ARRAY(struct process) processes;
	struct fp_map by_pid;
	// Reports that are alike in pid, heading and first stack wait for their counts in a ring. Numbers are indexes + 1.
	struct fp_map uncounted;       // of the last of each, or NONE_WAITS
	FP_ARRAY(uint32_t) next_alike; // by report; the last is followed by the first
};

static const char *kind_of(struct fp_bytes heading, struct report *report)
{
	static const char *const leaks[][2] = {{"definitely lost", "Leak_DefinitelyLost"},
										   {"indirectly lost", "Leak_IndirectlyLost"},
										   {"possibly lost", "Leak_PossiblyLost"},
										   {"still reachable", "Leak_StillReachable"}};
	// The start of the heading, a phrase in it, and the kind.
	static const char *const errors[][3] = {
		{"Invalid read", "", "InvalidRead"},
		{"Invalid write", "", "InvalidWrite"},
		{"Invalid free", "", "InvalidFree"},
		{"Mismatched free", "", "MismatchedFree"},
		{"Mismatched ", "alignment", "MismatchedAllocateDeallocateAlignment"},
		{"Mismatched ", "size", "MismatchedAllocateDeallocateSize"},
		{"Conditional jump", "", "UninitCondition"},
		{"Use of uninitialised", "", "UninitValue"},
		{"Syscall param", "", "SyscallParam"},
		{"Source and destination overlap", "", "Overlap"},
		{"Jump to the invalid address", "", "InvalidJump"},
		{"Illegal memory pool address", "", "InvalidMemPool"},
		{"Uninitialised byte(s) found", "", "ClientCheck"},
		{"Unaddressable byte(s) found", "", "ClientCheck"},
		{"Argument '", "fishy", "FishyValue"},
		{"realloc() with size 0", "", "ReallocSizeZero"},
		{"Invalid alignment value", "", "InvalidAlignment"},
		{"Invalid size value", "alignment", "InvalidSizeAndAlignment"},
		{"", "invalid size value", "InvalidSize"},
		{"File descriptor", "already closed", "FdBadClose"},
		{"File descriptor", "", "FdBadUse"},
		{"Open ", "descriptor", "FdNotClosed"},
		{"Open ", "socket", "FdNotClosed"},
		{"Process terminating", "", "FatalSignal"},
		{"", "contains unaddressable byte", "CoreMemError"},
	};
	struct fp_cursor text = fp_cursor_over(heading, false);
	if (read_leak_sizes(&text, report))
		for (size_t i = 0; i < FP_COUNT(leaks); i++)
			if (fp_read_literal(&text, leaks[i][0]))
				return leaks[i][1];
	for (size_t i = 0; i < FP_COUNT(errors); i++)
		if (fp_bytes_start_with(heading, errors[i][0]) && fp_bytes_contain(heading, errors[i][1]))
			return errors[i][2];
	return NULL;
}

static void add_stacks(struct memcheck_run *run, const struct process *process)
{
	load_map_loads(&run->map, process->pid, &run->builder.loads);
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

// The last report only repeats an earlier one: its count goes there.
static void fold_repeat(struct reader *reader, uint64_t count)
{
	struct memcheck_run *run = reader->run;
	uint32_t *last = last_alike(reader, FP_LAST(&run->reports)), *next = reader->next_alike.items;
	if (*last != NONE_WAITS) {
		uint32_t first = next[*last];
		run->reports.items[first - 1].count = count;
		next[*last] = next[first];
		*last = first == *last ? NONE_WAITS : *last;
	}
	run->stacks.count = FP_LAST(&run->reports)->first_stack;
	run->reports.count--;
}

static void keep_report(struct reader *reader, struct process *process)
{
	struct memcheck_run *run = reader->run;
	struct report report = {process->pid, process->tid, process->name, process->thread_name};
	report.kind = kind_of(process->heading, &report);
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
	if (process->repeat_count)
		fold_repeat(reader, process->repeat_count);
	else if (!is_signal)
		await_count(reader);
	process->repeat_count = 0;
}

static void end_report(struct reader *reader, struct process *process)
{
	if (process->heading.size)
		keep_report(reader, process);
	else
		reader->garbled += process->frames.count > 0;
	process->heading.size = process->stacks.count = process->frames.count = 0;
	process->cause = NULL;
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

static void take_margin_line(struct reader *reader, struct process *process, struct fp_cursor text)
{
	struct memcheck_run *run = reader->run;
	struct fp_cursor counted = text;
	uint64_t count;
	end_report(reader, process);
	if (fp_read_literal(&text, "Command: ")) {
		process->name = memcheck_take_command(run, text);
		reader->has_banner = true;
		process->has_summary = false;
	} else if (fp_read_literal(&text, "ERROR SUMMARY:")) {
		process->has_summary = true;
	} else if (fp_read_literal(&text, "LEAK SUMMARY:")) {
		process->leaked = 0;
	} else if (fp_read_literal(&text, "More than ") && fp_bytes_contain(fp_rest(&text), "not reporting any more")) {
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

static void take_summary_line(struct memcheck_run *run, struct process *process, struct fp_cursor text)
{
	uint64_t number;
	if (fp_read_literal(&text, "total heap usage:") && read_grouped_number(&text, &number)) {
		run->shows_allocator_use = true;
		run->saw_allocation |= number > 0;
	} else if ((fp_read_literal(&text, "definitely lost:") || fp_read_literal(&text, "indirectly lost:")) &&
			   read_grouped_number(&text, &number)) {
		process->leaked += number;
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
		take_summary_line(reader->run, process, text);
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
		FP_PUSH(&reader->processes, (struct process){.pid = pid, .tid = 1, .name = name});
		*number = (uint32_t)reader->processes.count;
	}
	return &reader->processes.items[*number - 1];
}

static void take_verbose_line(struct memcheck_run *run, struct fp_cursor text)
{
	memcheck_take_option(run, text);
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
	load_map_take_line(&reader->run->map, &line);
	if (!line.is_for_user) {
		take_verbose_line(reader->run, line.text);
		return;
	}
	struct process *process = process_of(reader, line.pid);
	struct fp_cursor text = fp_cursor_over(fp_bytes_trim(fp_rest(&line.text)), false);
	if (!text.left)
		end_report(reader, process);
	else if (text.at == line.text.at)
		take_margin_line(reader, process, text);
	else
		take_indented_line(reader, process, text);
}

static void judge_ending(struct reader *reader, struct process *process, const char *path)
{
	bool is_cut_in_report = process->frames.count > 0;
	end_report(reader, process);
	reader->run->leaked_in_summaries += process->leaked;
	if (reader->goes_with_xml || process->has_summary)
		return;
	if (reader->has_banner)
		memcheck_count_loss(
			reader->run,
			(struct fp_loss){
				.kind = "unfinished",
				.severity = FP_INCOMPLETE,
				.what = "%s has no summary of process %d: it was killed, ran another program, or the log is cut",
				.fix = "stop the program with SIGTERM, not SIGKILL; --trace-children=yes follows an exec"},
			path, process->pid);
	else
		memcheck_count_loss(
			reader->run,
			(struct fp_loss){.kind = "no-summary",
							 .severity = is_cut_in_report ? FP_LOSS : FP_NOTE,
							 .what = is_cut_in_report
										 ? "%s ends inside a report, whose stack may be cut"
										 : "%s has no summary, so nothing shows that the run reached its end",
							 .fix = "run Valgrind without -q"},
			path);
}

bool log_goes_with_xml(struct fp_file *file)
{
	return fp_bytes_contain(text_head(file), "--    --xml=yes");
}

struct fp_error *read_memcheck_log(struct memcheck_run *run, struct fp_file *file)
{
	struct reader reader = {.run = run, .goes_with_xml = log_goes_with_xml(file)};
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
