// The text of `perf script`: a run for each file.
#include "common/by_file.h"
#include "common/line_stream.h"
#include "common/valgrind_text.h"
#include "perf_script/layout.h"
#include "perf_script/stacks.h"

// An importer of traces makes more of the scheduler's tracepoints, and bids higher.
#define BID 60
// A few samples in a long log give way to a crash in it.
#define BID_IN_OTHER_TEXT 10

struct reader {
	struct fp_sink *sink;
	struct layout layout;
	struct script_stacks stacks;
	struct fp_strings texts;
	struct fp_map events, process_names;
	struct fp_sample sample; // is open if it has an event
	int32_t pid;
	bool is_call_chain;
	uint64_t samples, stacks_seen, stray_lines, lost_samples;
};

static int bid(struct fp_file *file)
{
	struct fp_bytes text = fp_file_text(file), start = {text.data, FP_MIN(text.size, 1024)};
	if (start.size && memchr(start.data, 0, start.size))
		return 0;
	struct layout layout = layout_of(fp_cursor_over(text, false));
	return !layout.is_script ? 0 : layout.is_outnumbered ? BID_IN_OTHER_TEXT : BID;
}

static void finish_sample(struct reader *reader)
{
	if (!reader->sample.event)
		return;
	reader->samples++;
	reader->stacks_seen += reader->is_call_chain;
	reader->sample.stack = stacks_finish(&reader->stacks, reader->pid, reader->is_call_chain);
	fp_add_sample(reader->sink, &reader->sample);
	reader->sample.event = 0;
}

static fp_event event_of(struct reader *reader, const struct sample_line *line)
{
	const char *name = intern_text(&reader->texts, line->event.size ? line->event : fp_bytes_of("samples"));
	uint32_t *event = fp_map_at(&reader->events, (uintptr_t)name, 0);
	if (*event)
		return *event;
	bool has_period = line->fields & HAS_PERIOD;
	*event =
		fp_add_event(reader->sink, name, has_period && strstr(name, "-clock") ? FP_UNIT_NANOSECONDS : FP_UNIT_COUNT);
	if (!has_period)
		fp_set_event_flags(reader->sink, *event, 0);
	return *event;
}

// A process is called as its main thread is, which is known only if the lines have both IDs.
static fp_thread thread_of(struct reader *reader, const struct sample_line *line)
{
	uint32_t name =
		line->comm.size ? fp_strings_add(&reader->texts, (const char *)line->comm.data, line->comm.size) : 0;
	int32_t pid = line->tid ? line->pid : 0;
	if (name && pid >= 0 && pid == line->tid)
		*fp_map_at(&reader->process_names, (uint32_t)pid, 0) = name;
	return fp_add_thread(reader->sink, pid, line->tid,
						 fp_strings_text(&reader->texts, fp_map_get(&reader->process_names, (uint32_t)pid, 0)),
						 fp_strings_text(&reader->texts, name));
}

static void begin_sample(struct reader *reader, const struct sample_line *line)
{
	finish_sample(reader);
	reader->sample =
		(struct fp_sample){sizeof(reader->sample),
						   .event = event_of(reader, line),
						   .thread = thread_of(reader, line),
						   .cpu = line->cpu,
						   .time = (line->fields & HAS_TIME) && !reader->layout.has_bad_times ? line->time : FP_NO_TIME,
						   .count = 1,
						   .weight = line->fields & HAS_PERIOD ? line->period : 1};
	reader->pid = line->pid >= 0 ? line->pid : line->tid;
	reader->is_call_chain = false;
	if (line->frame.size)
		stacks_take_frame(&reader->stacks, line->frame);
}

static bool take_frame(struct reader *reader, struct fp_cursor line)
{
	struct frame_line parsed;
	if (reader->sample.event && reader->is_call_chain)
		return stacks_take_frame(&reader->stacks, fp_rest(&line));
	if (!frame_line_parse(line, &parsed) || (!reader->sample.event && reader->layout.fields))
		return false;
	if (!reader->sample.event)
		begin_sample(reader, &(struct sample_line){.pid = -1, .tid = -1, .cpu = -1});
	// An address in the line of a sample that has a stack is that of its data.
	reader->stacks.pending.count = 0;
	reader->is_call_chain = true;
	return stacks_take_frame(&reader->stacks, fp_rest(&line));
}

static void take_record(struct reader *reader, struct fp_cursor record)
{
	uint64_t lost;
	if (fp_read_literal(&record, "PERF_RECORD_MMAP"))
		stacks_take_mapping(&reader->stacks, record);
	else if (fp_read_literal(&record, "PERF_RECORD_LOST") && skip_past(&record, "lost") &&
			 fp_read_number(&record, 10, &lost))
		reader->lost_samples += lost;
}

// Takes a line of --header, such as "# hostname : board".
static bool take_comment(struct reader *reader, struct fp_cursor line)
{
	static const char *const facts[][2] = {
		{"hostname", "board"}, {"os release", "kernel"}, {"perf version", "tool_version"},
		{"arch", "arch"},      {"cmdline", "command"},   {"nrcpus online", FP_FACT_CPUS}};
	if (!fp_read_literal(&line, "#") || (line.left && !fp_read_literal(&line, " ")))
		return false;
	struct fp_bytes key = fp_bytes_trim(fp_read_until(&line, ':'));
	for (size_t i = 0; i < FP_COUNT(facts); i++)
		if (fp_bytes_equal(key, facts[i][0]))
			fp_set_fact(reader->sink, facts[i][1], intern_bytes(&reader->texts, fp_rest(&line)));
	return true;
}

// Returns false if the line is not perf's.
static bool take_line(struct reader *reader, struct fp_cursor line)
{
	struct sample_line parsed;
	unsigned needed = reader->layout.fields;
	if (!fp_bytes_trim(fp_rest(&line)).size) {
		// Only this separates bare stacks.
		if (!needed)
			finish_sample(reader);
		return true;
	}
	if (*line.at == '\t')
		return take_frame(reader, line);
	if (take_comment(reader, line))
		return true;
	bool is_parsed = sample_line_parse(line, &parsed);
	if (is_parsed && parsed.record.size) {
		take_record(reader, fp_cursor_over(parsed.record, false));
		return true;
	}
	bool fits = is_parsed && (needed ? (parsed.fields & needed) == needed : parsed.fields & ~(unsigned)HAS_COMM);
	if ((!fits || parsed.fields == HAS_COMM) && stacks_take_source_line(&reader->stacks, line))
		return true;
	if (fits)
		begin_sample(reader, &parsed);
	// An editor may have turned a frame's tab into blanks.
	return fits || (fp_bytes_start_with(fp_rest(&line), " ") && fp_bytes_contain(fp_rest(&line), " (") &&
					take_frame(reader, line));
}

static void count_losses(const struct reader *reader, bool ends_mid_line)
{
	struct fp_sink *sink = reader->sink;
	if (ends_mid_line)
		fp_count_loss(sink, FP_INFO(fp_loss, .kind = "truncated", .severity = FP_INCOMPLETE,
									.what = "the text ends in the middle of a line; the rest was read",
									.fix = "copy the file again"));
	if (reader->stray_lines)
		fp_count_loss(sink, FP_INFO(fp_loss, .kind = "stray-lines", .severity = FP_NOTE, .count = reader->stray_lines,
									.what = "lines that are malformed, or not perf's, were skipped"));
	if (reader->layout.has_bad_times)
		fp_count_loss(sink, FP_INFO(fp_loss, .kind = "bad-times", .severity = FP_NOTE,
									.what = "perf printed times with more than nine decimals, so they were left out",
									.fix = "bring perf.data itself"));
	if (reader->lost_samples)
		fp_count_loss(sink, FP_INFO(fp_loss, .kind = "lost-samples", .severity = FP_LOSS, .count = reader->lost_samples,
									.what = "records were lost while recording",
									.fix = "record at a lower frequency, or with a larger -m"));
	if (reader->stacks.has_unplaced_frames)
		fp_count_loss(
			sink,
			FP_INFO(fp_loss, .kind = "no-mappings", .severity = reader->stacks.has_unplaced_program ? FP_LOSS : FP_NOTE,
					.what = "the text gives unnamed code by its run-time address, and not where its file was mapped",
					.fix = "print it with `perf script --show-mmap-events`, or bring perf.data itself"));
	if (!reader->stacks_seen)
		fp_count_loss(sink, FP_INFO(fp_loss, .kind = FP_LOSS_FLAT, .what = "this profile is flat: it has no callers",
									.fix = "record with perf record -g"));
}

static void reader_deinit(struct reader *reader)
{
	stacks_deinit(&reader->stacks);
	fp_strings_deinit(&reader->texts);
	fp_map_deinit(&reader->events);
	fp_map_deinit(&reader->process_names);
}

static void read_lines(struct reader *reader, struct fp_cursor lines)
{
	if (!reader->layout.is_script) {
		reader->layout = layout_of(lines);
		reader->stacks.has_offsets = reader->layout.has_offsets;
	}
	for (struct fp_cursor line; reader->layout.is_script && fp_read_line(&lines, &line);)
		if (!take_line(reader, script_line(line)))
			reader->stray_lines += reader->samples || reader->sample.event;
}

static struct fp_error *import_file(struct fp_sink *sink, struct fp_file *file, void *context)
{
	(void)context;
	FP_AUTO(line_stream_close) struct line_stream *stream = line_stream_open(file);
	FP_AUTO(reader_deinit) struct reader reader = {sink, .stacks.sink = sink};
	struct stream_end end;
	struct sample_line last;
	fp_begin_run(sink, fp_file_path(file));
	for (struct fp_cursor lines; line_stream_next(stream, &lines);) {
		read_lines(&reader, lines);
		fp_progress(sink, line_stream_position(stream), fp_file_size(file));
	}
	FP_TRY(fp_error_wrap(line_stream_end(stream, &end), "%s", fp_file_path(file)));
	// A last line that has its object lacks only its line end. Without, its symbol may be cut short.
	struct fp_cursor line = script_line(fp_cursor_over(end.unfinished, false));
	struct fp_bytes text = fp_bytes_trim(fp_rest(&line));
	bool is_whole = text.size && text.data[text.size - 1] == ')' && fp_bytes_contain(text, " (");
	if (is_whole)
		read_lines(&reader, line);
	finish_sample(&reader);
	count_losses(&reader,
				 text.size && !is_whole &&
					 (*line.at == '\t' || (sample_line_parse(line, &last) && (last.fields & ~(unsigned)HAS_COMM))));
	return NULL;
}

static struct fp_error *import(struct fp_sink *sink, struct fp_input *input)
{
	return import_by_file(sink, input, import_file, NULL);
}

const struct fp_importer perf_script_importer = {
	.size = sizeof(struct fp_importer),
	.abi = FP_IMPORTER_ABI,
	.name = "perf-script",
	.summary = "the text of perf script, with any fields",
	.bid = bid,
	.import = import,
};
