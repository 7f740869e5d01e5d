// Imports the logs of AddressSanitizer, LeakSanitizer, ThreadSanitizer, UBSan and their kin, amid any other output.
// Each file is a run. A report is a heading, and then stacks that each follow a line which says what they are.
#include "common/by_file.h"
#include "common/plain_line.h"
#include "common/text.h"
#include "frames.h"
#include "kinds.h"

#include <ctype.h>

#define RUNTIME_ERROR ": runtime error: "
// This is more than a kernel log bids, and less than Valgrind does.
#define BID 30
#define MAX_FRAMES 1024
#define MAX_STACKS 32
#define LONGEST_TEXT 400

struct report {
	struct fp_finding finding; // it has no kind while there is no report
	FP_ARRAY(struct fp_finding_stack) stacks;
	struct fp_name place; // that UBSan names in its heading
	fp_stack weighed;     // the first stack, from the caller of the sanitizer
	bool is_leak;
};

struct reader {
	struct fp_sink *sink;
	struct fp_strings strings;
	FP_ARRAY(struct report) reports;
	struct fp_map report_by_stack;
	struct fp_map path_by_name; // both as ids in `strings`
	struct report report;
	printed_frames frames;
	const char *title; // the last line that was no frame
	int32_t pid;
	bool has_leak_check, has_aborted, lacks_stacks;
};

static void reader_deinit(struct reader *reader)
{
	FP_EACH (report, &reader->reports)
		FP_ARRAY_FREE(&report->stacks);
	FP_ARRAY_FREE(&reader->reports);
	FP_ARRAY_FREE(&reader->frames);
	fp_map_deinit(&reader->report_by_stack);
	fp_map_deinit(&reader->path_by_name);
	fp_strings_deinit(&reader->strings);
}

static const char *keep_text(struct reader *reader, struct fp_cursor text)
{
	text.left = FP_MIN(text.left, LONGEST_TEXT);
	return intern_text(&reader->strings, fp_bytes_trim(fp_rest(&text)));
}

// Cuts a heading off before its addresses, which mean nothing outside that run.
static const char *keep_without_addresses(struct reader *reader, struct fp_cursor text)
{
	static const char *const endings[] = {" (pc ",  " on address", " on 0x",         " at 0x",
										  " (pid=", ": 0x",        ": memory ranges"};
	struct fp_cursor rest;
	for (size_t i = 0; i < FP_COUNT(endings); i++)
		while (split_at_last(&text, endings[i], &rest))
			continue;
	return keep_text(reader, text);
}

static void add_stack(struct reader *reader, const char *title, fp_stack stack)
{
	if (reader->report.stacks.count < MAX_STACKS)
		FP_PUSH(&reader->report.stacks, (struct fp_finding_stack){title, stack});
}

// The title of the first stack says which access it was.
static void finish_stack(struct reader *reader)
{
	struct report *report = &reader->report;
	if (!reader->frames.count)
		return;
	bool is_first = !report->stacks.count;
	if (is_first && reader->title && strstr(reader->title, " of size "))
		report->finding.what =
			fp_intern_format(&reader->strings, "%s: %s", report->finding.what,
							 keep_without_addresses(reader, fp_cursor_over(fp_bytes_of(reader->title), false)));
	fp_stack from_caller;
	add_stack(reader, is_first ? NULL : reader->title, stack_of_frames(reader->sink, &reader->frames, &from_caller));
	report->weighed = is_first ? from_caller : report->weighed;
	reader->frames.count = 0;
	reader->title = NULL;
}

static void stand_in_for_stack(struct reader *reader)
{
	struct fp_name place = reader->report.place;
	place.function = fp_intern_format(&reader->strings, "(in %s)", basename(place.file));
	fp_location location = fp_add_location(reader->sink, FP_INFO(fp_location_info, .names = &place, .name_count = 1));
	reader->report.weighed = fp_push_frame(reader->sink, 0, location);
	add_stack(reader, NULL, reader->report.weighed);
	reader->lacks_stacks = true;
}

// A program that is restarted reports the same error again.
static void finish_report(struct reader *reader)
{
	struct report *report = &reader->report;
	finish_stack(reader);
	if (!report->finding.kind)
		return;
	if (!report->stacks.count && report->place.file)
		stand_in_for_stack(reader);
	uint64_t stacks = fp_pair(report->stacks.count ? report->stacks.items[0].stack : 0,
							  report->stacks.count > 1 ? report->stacks.items[1].stack : 0);
	uint32_t *earlier =
		fp_map_at(&reader->report_by_stack, stacks, fp_strings_id(&reader->strings, report->finding.kind));
	if (*earlier && !report->is_leak) {
		reader->reports.items[*earlier - 1].finding.count++;
		FP_ARRAY_FREE(&report->stacks);
	} else {
		FP_PUSH(&reader->reports, *report);
		*earlier = (uint32_t)reader->reports.count;
	}
	*report = (struct report){0};
}

static struct fp_finding *begin_report(struct reader *reader, const char *kind, const char *what)
{
	finish_report(reader);
	reader->title = NULL;
	reader->report.finding = (struct fp_finding){
		sizeof(struct fp_finding), fp_add_thread(reader->sink, reader->pid, -1, NULL, NULL), kind, what, .count = 1};
	return &reader->report.finding;
}

// Reads "ERROR: AddressSanitizer: heap-use-after-free on ..." or "WARNING: ThreadSanitizer: data race (pid=N)".
static bool read_error_heading(struct reader *reader, struct fp_cursor line)
{
	struct fp_cursor prefix = line, tool;
	uint64_t pid;
	if (!skip_past(&line, "ERROR: ") && !skip_past(&line, "WARNING: "))
		return false;
	tool = fp_cursor_over(fp_read_token(&line), false);
	if (!fp_bytes_contain(fp_rest(&tool), "Sanitizer:"))
		return false;
	finish_report(reader);
	fp_set_fact(reader->sink, "tool", intern_text(&reader->strings, fp_read_until(&tool, ':')));
	fp_skip_blanks(&line);
	if (number_after(prefix, "(pid=", 10, &pid) || number_after(prefix, "==", 10, &pid))
		reader->pid = (int32_t)(pid & INT32_MAX);
	if (fp_bytes_start_with(fp_rest(&line), "detected memory leaks"))
		return reader->has_leak_check = true;
	const char *kind = kind_of_error_heading(fp_rest(&line)), *what = keep_without_addresses(reader, line);
	FP_AUTO_FREE char *words = fp_strndup(what, strcspn(what, ":("));
	for (char *at = words; *at; at++)
		*at = isalnum((unsigned char)*at) ? *at : '-';
	begin_report(reader, kind ? kind : fp_intern(&reader->strings, *words ? words : "error"), what);
	return true;
}

// Reads "Direct leak of 80 byte(s) in 5 object(s) allocated from:".
static bool read_leak_heading(struct reader *reader, struct fp_cursor line)
{
	struct fp_cursor text = line, rest;
	bool is_direct = fp_read_literal(&line, "Direct leak of ");
	uint64_t bytes, blocks;
	if ((!is_direct && !fp_read_literal(&line, "Indirect leak of ")) || !fp_read_number(&line, 10, &bytes) ||
		!number_after(line, " in ", 10, &blocks))
		return false;
	split_at_last(&text, " allocated from", &rest);
	struct fp_finding *finding =
		begin_report(reader, is_direct ? KIND_DIRECT_LEAK : KIND_INDIRECT_LEAK, keep_text(reader, text));
	finding->count = 0;
	finding->bytes = bytes;
	finding->blocks = blocks;
	return reader->report.is_leak = reader->has_leak_check = true;
}

// Reads "FILE:LINE:COLUMN: runtime error: MESSAGE".
static bool read_runtime_error(struct reader *reader, struct fp_cursor line)
{
	struct fp_cursor message;
	if (!split_at_last(&line, RUNTIME_ERROR, &message))
		return false;
	struct fp_name place = read_source_place(line, &reader->strings);
	if (!place.line && !fp_bytes_contain(fp_rest(&line), "<unknown>"))
		return false;
	begin_report(reader, kind_of_runtime_error(fp_rest(&message)), keep_text(reader, message));
	reader->report.place = place.line ? place : (struct fp_name){0};
	return true;
}

static void read_other_line(struct reader *reader, struct fp_cursor line)
{
	struct report *report = &reader->report;
	struct fp_bytes text = fp_rest(&line);
	finish_stack(reader);
	reader->has_aborted |= fp_bytes_contain(text, "==ABORTING");
	// UBSan and LeakSanitizer give one stack, and do not mark its end.
	bool is_whole = (report->place.file || report->is_leak) && report->stacks.count;
	if (is_whole || fp_bytes_start_with(text, "SUMMARY: ") || fp_bytes_start_with(text, "=====") ||
		fp_bytes_contain(text, "==ABORTING"))
		finish_report(reader);
	else if (fp_bytes_contain(text, "caused by a WRITE") || fp_bytes_contain(text, "caused by a READ"))
		report->finding.what = fp_intern_format(&reader->strings, "%s: %s", report->finding.what,
												fp_bytes_contain(text, "WRITE") ? "WRITE" : "READ");
	else if (report->stacks.count &&
			 (fp_bytes_contain(text, " is located ") || fp_bytes_start_with(text, "Location is global")) &&
			 !fp_bytes_contain(text, " in frame"))
		add_stack(reader, keep_text(reader, line), 0);
	else if (text.size)
		reader->title = keep_text(reader, line);
}

// ThreadSanitizer's frames have only the last component of a module's path. Its summaries have the whole.
static void learn_paths(struct reader *reader, struct fp_cursor text)
{
	for (struct fp_cursor line, rest; skip_past(&text, "SUMMARY: ") && fp_read_line(&text, &line);) {
		if (!skip_past(&line, " (/") || !split_at_last(&line, "+0x", &rest))
			continue;
		const char *path = fp_intern_format(&reader->strings, "/%s", intern_text(&reader->strings, fp_rest(&line)));
		uint32_t name = fp_strings_id(&reader->strings, basename(path));
		*fp_map_at(&reader->path_by_name, name, 0) = fp_strings_id(&reader->strings, path);
	}
}

// The heading of leaks names LeakSanitizer even where that is part of another sanitizer. Their summary names the tool
// that ran: "SUMMARY: AddressSanitizer: 80 byte(s) leaked in 2 allocation(s)."
static void read_leak_summary(struct reader *reader, struct fp_cursor line)
{
	if (fp_read_literal(&line, "SUMMARY: ") && fp_bytes_contain(fp_rest(&line), "Sanitizer: ") &&
		fp_bytes_contain(fp_rest(&line), " leaked in "))
		fp_set_fact(reader->sink, "tool", intern_text(&reader->strings, fp_read_until(&line, ':')));
}

static void read_line(struct reader *reader, struct fp_cursor line)
{
	struct printed_frame frame;
	fp_skip_log_prefix(&line);
	fp_skip_blanks(&line);
	read_leak_summary(reader, line);
	if (reader->report.finding.kind && read_frame(line, &reader->strings, &frame)) {
		uint32_t path = fp_map_get(&reader->path_by_name, fp_strings_find(&reader->strings, frame.module), 0);
		frame.module = path ? fp_strings_text(&reader->strings, path) : frame.module;
		if (!frame.number)
			finish_stack(reader);
		if (reader->frames.count < MAX_FRAMES)
			FP_PUSH(&reader->frames, frame);
	} else if (!read_error_heading(reader, line) && !read_leak_heading(reader, line) &&
			   !read_runtime_error(reader, line)) {
		if (reader->report.finding.kind)
			read_other_line(reader, line);
		else
			reader->has_aborted |= fp_bytes_contain(fp_rest(&line), "==ABORTING");
	}
}

static void hand_over(struct reader *reader)
{
	struct fp_sink *sink = reader->sink;
	fp_event leaked = reader->has_leak_check ? fp_add_event(sink, FP_EVENT_LEAKED, FP_UNIT_BYTES) : 0;
	fp_event errors = fp_add_event(sink, FP_EVENT_ERRORS, FP_UNIT_COUNT);
	FP_EACH (report, &reader->reports) {
		struct fp_finding *finding = &report->finding;
		finding->stacks = report->stacks.items;
		finding->stack_count = report->stacks.count;
		fp_add_finding(sink, finding);
		fp_add_sample(sink, FP_INFO(fp_sample, .event = report->is_leak ? leaked : errors, .thread = finding->thread,
									.stack = report->weighed, .cpu = -1, .time = FP_NO_TIME,
									.count = report->is_leak ? finding->blocks : finding->count,
									.weight = report->is_leak ? finding->bytes : finding->count));
	}
	if (reader->has_aborted && !reader->has_leak_check)
		fp_count_loss(sink,
					  FP_INFO(fp_loss, .kind = FP_LOSS_LEAKS_UNLISTED, .severity = FP_NOTE,
							  .what = "the sanitizer stopped the program at an error, so it did not look for leaks"));
	if (reader->lacks_stacks)
		fp_count_loss(sink, FP_INFO(fp_loss, .kind = "no-stacks", .severity = FP_LOSS,
									.what = "UBSan gave lines, but no functions and no callers",
									.fix = "run the program with UBSAN_OPTIONS=print_stacktrace=1"));
}

static struct fp_error *import_log(struct fp_sink *sink, struct fp_file *file, void *context)
{
	(void)context;
	FP_AUTO(reader_deinit) struct reader reader = {sink, .pid = -1};
	FP_AUTO_FREE line_buffer buffer = {0};
	struct fp_bytes contents;
	FP_TRY(fp_file_contents(file, &contents));
	fp_begin_run(sink, fp_file_path(file));
	struct fp_cursor lines = fp_cursor_over(contents, false), line;
	learn_paths(&reader, lines);
	while (fp_read_line(&lines, &line))
		read_line(&reader, plain_line(line, &buffer));
	if (reader.report.finding.kind && !reader.report.place.file)
		fp_count_loss(sink, FP_INFO(fp_loss, .kind = "cut-short", .severity = FP_INCOMPLETE,
									.what = "the log ends in the middle of a report"));
	finish_report(&reader);
	hand_over(&reader);
	return NULL;
}

static struct fp_error *import_logs(struct fp_sink *sink, struct fp_input *input)
{
	return import_by_file(sink, input, import_log, NULL);
}

// Go's panics say "runtime error" too, but after no line number.
static bool starts_report(struct fp_cursor line)
{
	struct fp_cursor rest;
	uint64_t number;
	if (split_at_last(&line, RUNTIME_ERROR, &rest))
		return split_at_last(&line, ":", &rest) && fp_read_number(&rest, 10, &number) && !rest.left;
	return (skip_past(&line, "ERROR: ") || skip_past(&line, "WARNING: ")) &&
		   fp_bytes_contain(fp_read_token(&line), "Sanitizer:");
}

static int sanitizer_bid(struct fp_file *file)
{
	FP_AUTO_FREE line_buffer buffer = {0};
	struct fp_bytes text = fp_file_text(file);
	struct fp_cursor lines = fp_cursor_over(text, false), line;
	bool is_suspect = fp_bytes_contain(text, "Sanitizer:") || fp_bytes_contain(text, " runtime error: ");
	while (is_suspect && fp_read_line(&lines, &line))
		if (starts_report(plain_line(line, &buffer)))
			return BID;
	return 0;
}

const struct fp_importer sanitizer_importer = {
	.size = sizeof(struct fp_importer),
	.abi = FP_IMPORTER_ABI,
	.name = "sanitizer",
	.summary = "logs of AddressSanitizer, LeakSanitizer, ThreadSanitizer and UBSan, symbolized or not",
	.bid = sanitizer_bid,
	.import = import_logs,
	.finding_kinds = sanitizer_kinds,
	.describe_finding = describe_sanitizer_finding,
	.runtime_modules = (const char *const[]){"lib[almt]san.so*", "libubsan.so*", "libhwasan.so*", "libclang_rt.*",
											 SANITIZER_RUNTIME, NULL},
};
