// Reads a text trace line by line. The text tells of lost events only after other CPUs have gone on, so a trace that
// has lost any is read twice: first for its gaps.
#include "text_trace.h"

#include "common/text.h"
#include "run.h"
#include "text_line.h"

#define MAX_STACK_FRAMES 256
#define KEPT_RESIDENT (16 << 20)
#define TRACER_HEADING "# tracer: "

struct text_cpu {
	int64_t first, last; // times of its events
	bool has_lost;
	uint64_t lost_count;
};

struct text_trace {
	struct fp_sink *sink;
	struct fp_bytes contents;
	struct scheduler scheduler;
	struct tracepoint stack; // whose frames are being read, if its type says so
	FP_ARRAY(fp_location) frames;
	uint64_t events, bad_lines;
	int64_t last_time;
};

// Goes through a mapped text, and gives back the memory of what lies behind.
struct line_reader {
	struct fp_cursor rest;
	const uint8_t *resident;
};

static bool next_line(struct line_reader *reader, struct fp_cursor *line)
{
	if (reader->rest.at - reader->resident > KEPT_RESIDENT || !reader->rest.left) {
		fp_contents_drop((struct fp_bytes){reader->resident, (size_t)(reader->rest.at - reader->resident)});
		reader->resident = reader->rest.at;
	}
	return fp_read_line(&reader->rest, line);
}

static struct line_reader lines_of(struct fp_bytes contents)
{
	return (struct line_reader){fp_cursor_over(contents, false), contents.data};
}

int trace_text_bid(struct fp_file *file)
{
	struct fp_bytes text = fp_file_text(file), name;
	struct fp_cursor lines = fp_cursor_over(text, false), line;
	struct tracepoint event;
	if (fp_bytes_contain(text, TRACER_HEADING) && fp_bytes_contain(text, "TASK-PID"))
		return 90;
	if (!fp_bytes_contain(text, "sched_") && !fp_bytes_contain(text, "tracing_mark_write"))
		return 0;
	while (fp_read_line(&lines, &line))
		if (read_event_heading(&line, &event, &name) && read_event_fields(line, &event) && event.type != TP_OTHER)
			return 80;
	return 0;
}

// Returns whether the text holds one of the phrases that tell of a loss.
static bool mentions_loss(struct fp_bytes contents)
{
	bool is_found = false;
	for (size_t at = 0; at < contents.size && !is_found; at += KEPT_RESIDENT) {
		// The parts overlap by more than a phrase.
		struct fp_bytes part = {contents.data + at, FP_MIN(contents.size - at, KEPT_RESIDENT + 64)};
		is_found = fp_bytes_contain(part, "EVENTS") || fp_bytes_contain(part, "buffer started");
		fp_contents_drop(part);
	}
	return is_found;
}

// Reads "entries-in-buffer/entries-written: 2295/3660".
static uint64_t count_overwritten(struct fp_bytes head)
{
	struct fp_cursor rest = fp_cursor_over(head, false);
	uint64_t kept, written;
	return skip_past(&rest, "entries-written:") && fp_read_number(&rest, 10, &kept) && fp_read_literal(&rest, "/") &&
				   fp_read_number(&rest, 10, &written) && written > kept
			   ? written - kept
			   : 0;
}

// Reads "CPU:0 [LOST 2417 EVENTS]" or "CPU:0 [2417 EVENTS DROPPED]". Both may lack the count.
static bool read_loss(struct fp_cursor line, uint64_t *cpu, uint64_t *count)
{
	*count = 0;
	if (!skip_past(&line, "CPU:") || !fp_read_number(&line, 10, cpu) || *cpu > INT16_MAX || !skip_past(&line, "["))
		return false;
	fp_read_literal(&line, "LOST");
	fp_read_number(&line, 10, count);
	return fp_bytes_contain(fp_rest(&line), "EVENTS");
}

static void find_gaps(struct text_trace *trace, uint64_t overwritten)
{
	FP_AUTO_ARRAY(struct text_cpu) cpus = {0};
	bool has_wrapped = overwritten;
	struct fp_cursor line;
	for (struct line_reader lines = lines_of(trace->contents); next_line(&lines, &line);) {
		struct tracepoint event;
		struct fp_bytes name;
		uint64_t number, count;
		bool is_event = read_event_heading(&line, &event, &name);
		has_wrapped |= !is_event && fp_bytes_contain(fp_rest(&line), "buffer started");
		if (!is_event && !read_loss(line, &number, &count))
			continue;
		number = is_event ? (uint64_t)event.cpu : number;
		if (number >= cpus.count || !cpus.items)
			FP_RESIZE(&cpus, number + 1);
		struct text_cpu *cpu = &cpus.items[number];
		if (!is_event) {
			cpu->has_lost = true;
			cpu->lost_count += count;
			continue;
		}
		if (cpu->has_lost)
			scheduler_expect_gap(&trace->scheduler, cpu->last, event.time, cpu->lost_count);
		*cpu = (struct text_cpu){cpu->first ? cpu->first : event.time, event.time};
	}
	int64_t latest_start = 0;
	FP_EACH (cpu, &cpus)
		latest_start = FP_MAX(latest_start, cpu->first);
	if (has_wrapped)
		scheduler_expect_gap(&trace->scheduler, 0, latest_start, overwritten);
}

// Reads " => function", which trace-cmd follows with the address.
static void read_frame(struct text_trace *trace, struct fp_cursor line)
{
	if (!skip_past(&line, "=> ") || trace->frames.count == MAX_STACK_FRAMES)
		return;
	struct fp_cursor word = fp_cursor_over(fp_read_token(&line), false);
	FP_AUTO_FREE char *function = fp_bytes_dup(fp_read_until(&word, '+'));
	fp_module kernel =
		fp_add_module(trace->sink, FP_INFO(fp_module_info, .kind = FP_MODULE_KERNEL, .path = "[kernel.kallsyms]"));
	FP_PUSH(&trace->frames, fp_add_location(trace->sink, FP_INFO(fp_location_info, .module = kernel, .name_count = 1,
																 .names = &(struct fp_name){function})));
}

static void end_stack(struct text_trace *trace)
{
	if (trace->stack.type != TP_STACK)
		return;
	while (trace->frames.count)
		trace->stack.stack = fp_push_frame(trace->sink, trace->stack.stack, trace->frames.items[--trace->frames.count]);
	scheduler_take(&trace->scheduler, &trace->stack);
	trace->stack.type = TP_OTHER;
}

// A console may have dropped or broken a line, and the event with it.
static void skip_bad_line(struct text_trace *trace)
{
	trace->bad_lines++;
	scheduler_expect_gap(&trace->scheduler, FP_MAX(trace->last_time, 1), trace->last_time, 0);
}

static void read_line(struct text_trace *trace, struct fp_cursor line)
{
	struct tracepoint event = {0};
	struct fp_bytes name;
	if (!read_event_heading(&line, &event, &name)) {
		if (trace->events && fp_bytes_contain(fp_rest(&line), ": sched_"))
			skip_bad_line(trace);
		else if (trace->stack.type == TP_STACK)
			read_frame(trace, line);
		return;
	}
	end_stack(trace);
	if (!read_event_fields(line, &event)) {
		skip_bad_line(trace);
		return;
	}
	trace->events++;
	trace->last_time = event.time;
	if (event.type == TP_STACK) {
		trace->stack = event;
		return;
	}
	scheduler_take(&trace->scheduler, &event);
	// This column has the name that the thread had when the text was printed, so the events' own names come first.
	struct traced_thread *thread =
		event.type == TP_MARKER ? find_traced_thread(&trace->scheduler.threads, event.tid) : NULL;
	if (thread && !*thread->name && !fp_bytes_equal(name, "<...>"))
		name_traced_thread(thread, name);
}

struct fp_error *import_trace_text(struct fp_sink *sink, struct fp_file *file)
{
	struct text_trace trace = {sink, .scheduler.threads.sink = sink};
	FP_TRY(fp_file_contents(file, &trace.contents));
	fp_begin_run(sink, fp_file_path(file));
	uint64_t overwritten =
		count_overwritten((struct fp_bytes){trace.contents.data, FP_MIN(trace.contents.size, KEPT_RESIDENT)});
	if (overwritten || mentions_loss(trace.contents))
		find_gaps(&trace, overwritten);
	struct fp_cursor line;
	for (struct line_reader lines = lines_of(trace.contents); next_line(&lines, &line);) {
		read_line(&trace, line);
		if (lines.resident == line.at)
			fp_progress(sink, trace.contents.size - lines.rest.left, trace.contents.size);
	}
	end_stack(&trace);
	FP_ARRAY_FREE(&trace.frames);
	if (trace.bad_lines)
		count_damage(sink, trace.bad_lines, "lines are cut or garbled, and were skipped");
	finish_run(&trace.scheduler);
	return trace.events
			   ? NULL
			   : fp_error_new("a text trace with no line of the form NAME-TID [CPU] SECONDS.FRACTION: EVENT; it "
							  "may be empty, in the latency format, or on a clock that counts ticks");
}
