// Imports the crashes in a kernel's log: those of processes, and its own. Each file is a run.
#include "common/by_file.h"
#include "common/plain_line.h"
#include "common/text.h"
#include "log_line.h"
#include "oops.h"
#include "report_event.h"
#include "user_faults.h"

// A report ends at the latest after this many lines without a frame. An oops may dump that much of its stack.
#define LINES_OF_PROCESS 40
#define LINES_OF_KERNEL 200
// These bids give way to any tool whose output lies in the same console log.
#define BID_WITH_CRASH 20
#define BID_WITHOUT_CRASH 2
#define LINES_OF_EVIDENCE 3

struct reader {
	struct fp_sink *sink;
	struct fp_strings strings;
	struct fp_map seen; // pstore keeps the same report in several files
	struct tested_modules tested;
	struct event event;
	uint64_t last_line; // that may still belong to the event
	bool is_repeat;     // the event is not to be reported
	enum fp_crash_kind previous_kind;
	int32_t previous_tid;
};

static void reader_deinit(struct reader *reader)
{
	FP_ARRAY_FREE(&reader->event.frames);
	fp_strings_deinit(&reader->strings);
	fp_map_deinit(&reader->seen);
	fp_strings_deinit(&reader->tested.keys);
	fp_map_deinit(&reader->tested.by_key);
}

static void finish_event(struct reader *reader)
{
	struct event *event = &reader->event;
	if (!event->crash.size)
		return;
	// With print-fatal-signals, a fault is reported a second time, and without its mapping.
	bool is_echo = event->crash.kind == FP_CRASH_SIGNAL && reader->previous_kind == FP_CRASH_SIGNAL &&
				   !event->mapping.name && !event->crash.has_address && event->tid >= 0 &&
				   event->tid == reader->previous_tid;
	if (!reader->is_repeat && !is_echo)
		report_event(reader->sink, event, &reader->tested);
	reader->previous_kind = event->crash.kind;
	reader->previous_tid = is_echo ? -1 : event->tid;
	FP_ARRAY_FREE(&event->frames);
	*event = (struct event){0};
}

static bool read_heading(struct fp_cursor text, struct fp_strings *strings, struct event *event)
{
	*event = (struct event){.crash.size = sizeof(event->crash), .tid = -1};
	return read_user_heading(text, strings, event) || read_kernel_heading(text, strings, event);
}

// Reads "CPU: 0 PID: 812 Comm: frame decoder Not tainted 6.1.0 #1".
static bool read_task_line(struct fp_cursor line, struct fp_strings *strings, struct event *event)
{
	struct fp_cursor rest;
	uint64_t tid;
	if (!fp_read_literal(&line, "CPU: ") || !number_after(line, " PID: ", 10, &tid) || !skip_past(&line, " Comm: "))
		return false;
	if (split_at_last(&line, " #", &rest) && split_at_last(&line, " ", &rest))
		event->kernel_release = intern_text(strings, fp_rest(&rest));
	if (!split_at_last(&line, " Kdump: ", &rest) && !split_at_last(&line, " Not tainted", &rest))
		split_at_last(&line, " Tainted: ", &rest);
	if (event->tid < 0) {
		event->tid = (int32_t)(tid & INT32_MAX);
		event->name = intern_text(strings, fp_rest(&line));
	}
	return true;
}

static void read_detail(struct reader *reader, struct fp_cursor text, uint64_t number)
{
	struct event *event = &reader->event;
	// A warning has a trace too, which is nobody's crash.
	if (number > reader->last_line || fp_bytes_start_with(fp_rest(&text), "WARNING: ") ||
		fp_bytes_contain(fp_rest(&text), "[ cut here ]"))
		finish_event(reader);
	else if (!event->has_task_line && !event->is_in_trace && read_task_line(text, &reader->strings, event))
		event->has_task_line = true;
	else if (!event_is_of_kernel(event))
		read_user_detail(text, &reader->strings, event);
	else if (read_kernel_detail(text, &reader->strings, event))
		reader->last_line = number + LINES_OF_KERNEL;
}

static void read_line(struct reader *reader, struct log_line line, uint64_t number)
{
	const struct event *open = &reader->event;
	struct event next;
	bool is_heading = read_heading(line.text, &reader->strings, &next);
	// An oops has several lines that could each be its first.
	bool is_in_heading =
		open->crash.size && open->crash.kind == FP_CRASH_OOPS && !open->has_task_line && !open->frames.count;
	if (!is_heading || (is_in_heading && next.crash.kind == FP_CRASH_OOPS && number <= reader->last_line)) {
		if (open->crash.size)
			read_detail(reader, line.text, number);
		return;
	}
	finish_event(reader);
	bool follows_failure = reader->previous_kind == FP_CRASH_OOPS || reader->previous_kind == FP_CRASH_LOCKUP;
	uint32_t words = fp_strings_add(&reader->strings, (const char *)line.text.at, line.text.left);
	reader->is_repeat = (line.uptime && (*fp_map_at(&reader->seen, line.uptime, words))++) ||
						fp_bytes_start_with(fp_rest(&line.text), "---[ end") ||
						(follows_failure && panic_is_consequence(&next));
	reader->event = next;
	reader->event.crash.time = line.time;
	reader->event.crash.log_line = number;
	reader->last_line = number + (event_is_of_kernel(&next) ? LINES_OF_KERNEL : LINES_OF_PROCESS);
}

static struct fp_error *import_log(struct fp_sink *sink, struct fp_file *file, void *context)
{
	struct reader *reader = context;
	FP_AUTO_FREE line_buffer buffer = {0};
	struct fp_bytes contents;
	FP_TRY(fp_file_contents(file, &contents));
	fp_begin_run(sink, fp_file_path(file));
	fp_set_fact(sink, FP_FACT_SHOWS_CRASHES, "yes");
	reader->previous_kind = FP_CRASH_SNAPSHOT;
	struct fp_cursor lines = fp_cursor_over(contents, false), line;
	for (uint64_t number = 1; fp_read_line(&lines, &line); number++)
		read_line(reader, read_log_line(plain_line(line, &buffer)), number);
	finish_event(reader);
	return NULL;
}

static struct fp_error *kernel_import(struct fp_sink *sink, struct fp_input *input)
{
	FP_AUTO(reader_deinit) struct reader reader = {sink};
	return import_by_file(sink, input, import_log, &reader);
}

// Reading every line of every text file as a heading would be slow.
static bool may_hold_crash(struct fp_bytes text)
{
	static const char *const signs[] = {"segfault",
										" ip:",
										": unhandled ",
										" nip ",
										"User process fault",
										"sending SIGSEGV",
										"fatal signal",
										"Killed process",
										"Kernel panic",
										"[#",
										"BUG",
										"Unable to handle",
										"LOCKUP",
										"stall on CPU",
										"blocked for more"};
	for (size_t i = 0; i < FP_COUNT(signs); i++)
		if (fp_bytes_contain(text, signs[i]))
			return true;
	return false;
}

static int kernel_bid(struct fp_file *file)
{
	FP_AUTO(reader_deinit) struct reader reader = {0};
	FP_AUTO_FREE line_buffer buffer = {0};
	struct fp_cursor lines = fp_cursor_over(fp_file_text(file), false), text;
	bool is_suspect = may_hold_crash(fp_rest(&lines));
	size_t stamped = 0;
	for (size_t count = 0; (is_suspect || count < LINES_OF_PROCESS) && fp_read_line(&lines, &text); count++) {
		struct log_line line = read_log_line(plain_line(text, &buffer));
		stamped += line.is_stamped;
		// "[#1]" alone may stand in any text.
		if (is_suspect && read_heading(line.text, &reader.strings, &reader.event) &&
			(line.is_stamped || !fp_bytes_contain(fp_rest(&line.text), "[#")))
			return BID_WITH_CRASH;
	}
	return stamped >= LINES_OF_EVIDENCE ? BID_WITHOUT_CRASH : 0;
}

const struct fp_importer kernel_importer = {
	.size = sizeof(struct fp_importer),
	.abi = FP_IMPORTER_ABI,
	.name = "kernel",
	.summary = "crashes, oopses and panics in the kernel's log, from dmesg, a journal, pstore or a console",
	.bid = kernel_bid,
	.import = kernel_import,
};
