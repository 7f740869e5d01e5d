// The Callgrind format, as Callgrind, Cachegrind and Memcheck's xtree write it. A process is one run, however many
// parts, threads and files it wrote.
#include "callgrind/body.h"
#include "common/by_file.h"
#include "common/console_line.h"
#include "common/line_stream.h"

#define MAGIC "# callgrind format"

struct header {
	const char *creator, *command;
	uint64_t pid, part, thread;
};

struct reader {
	struct fp_sink *sink;
	struct fp_strings texts;
	struct callgrind_run run;
	// These tell whether a part belongs to the current run.
	struct header of_run;
	const char *run_folder;
	struct fp_map run_parts;

	const char *path;
	struct header header;
	struct body body;
	bool is_in_part; // its events have come, and its totals have not
	uint64_t parts, unfinished_parts, unequal_parts, stray_lines;
};

static int bid(struct fp_file *file)
{
	struct fp_cursor lines = fp_cursor_over(fp_file_text(file), false);
	bool has_start = false, has_events = false;
	if (!fp_bytes_contain(fp_rest(&lines), "events:"))
		return 0;
	for (struct fp_cursor line; fp_read_line(&lines, &line);) {
		line = console_line(line);
		has_start |= fp_bytes_equal(fp_rest(&line), MAGIC);
		has_events |= fp_read_literal(&line, "events: ");
		if (has_events && (has_start || fp_read_literal(&line, "fl=") || fp_read_literal(&line, "fn=")))
			return 90;
	}
	return 0;
}

static bool is_made_by(const struct header *header, const char *tool)
{
	return header->creator && fp_bytes_start_with(fp_bytes_of(header->creator), tool);
}

// Cachegrind alone does not name itself.
static bool is_cachegrinds(const struct header *header)
{
	return !header->creator && header->command;
}

// Other programs write this format too, but need not end it with totals.
static bool promises_totals(const struct header *header)
{
	return is_cachegrinds(header) || is_made_by(header, "callgrind") || is_made_by(header, "xtree") ||
		   is_made_by(header, "fieldprof");
}

static void count_damage(struct reader *reader)
{
	const struct fp_loss losses[] = {
		{sizeof(struct fp_loss), "truncated", FP_INCOMPLETE, reader->unfinished_parts,
		 "parts of the profile end before their totals", "check the free space on the board, and copy the file again"},
		{sizeof(struct fp_loss), "damaged-lines", FP_INCOMPLETE, reader->unequal_parts,
		 "parts of the profile do not add up to their totals, so lines are missing or damaged", "copy the file again"},
		{sizeof(struct fp_loss), "undefined-names", FP_INCOMPLETE, reader->body.undefined_names,
		 "lines refer to a name that the file does not define", "copy the file again"},
		{sizeof(struct fp_loss), "stray-lines", FP_NOTE, reader->stray_lines,
		 "lines that are malformed, or not the profile's, were skipped"},
	};
	for (size_t i = 0; i < FP_COUNT(losses); i++)
		if (losses[i].count)
			fp_count_loss(reader->sink, &losses[i]);
	reader->unfinished_parts = reader->unequal_parts = reader->body.undefined_names = reader->stray_lines = 0;
}

static void end_part(struct reader *reader)
{
	reader->unfinished_parts += reader->is_in_part && promises_totals(&reader->header);
	reader->is_in_part = false;
}

static void end_profile(struct reader *reader)
{
	end_part(reader);
	count_damage(reader);
	fp_map_deinit(&reader->body.names);
	reader->header = (struct header){0};
	reader->body = (struct body){&reader->run, &reader->texts, .has_lines = true};
	reader->run.has_addresses = false;
	reader->run.event_count = 0;
}

static void enter_run(struct reader *reader)
{
	const struct header *header = &reader->header;
	const char *folder =
		intern_text(&reader->texts, (struct fp_bytes){(const uint8_t *)reader->path, folder_length(reader->path)});
	if (!header->pid || header->pid != reader->of_run.pid || header->command != reader->of_run.command ||
		folder != reader->run_folder || fp_map_get(&reader->run_parts, header->part, (uint32_t)header->thread)) {
		bool has_addresses = reader->run.has_addresses;
		run_finish(&reader->run);
		fp_map_deinit(&reader->run_parts);
		reader->run.has_addresses = has_addresses;
		reader->run.is_xtree = is_made_by(header, "xtree");
		reader->of_run = *header;
		reader->run_folder = folder;
		fp_begin_run(reader->sink, reader->path);
		fp_set_fact(reader->sink, "command", header->command);
		fp_set_fact(reader->sink, "tool_version", is_cachegrinds(header) ? "cachegrind" : header->creator);
	}
	*fp_map_at(&reader->run_parts, header->part, (uint32_t)header->thread) = 1;
}

// Callgrind's number for a thread is a slot that later threads reuse.
static fp_thread add_thread(struct reader *reader)
{
	const struct header *header = &reader->header;
	struct fp_cursor words = fp_cursor_over(fp_bytes_of(header->command ? header->command : ""), false);
	const char *program = intern_bytes(&reader->texts, fp_read_token(&words));
	const char *process = program ? program + folder_length(program) : NULL;
	const char *name =
		header->thread ? fp_intern_format(&reader->texts, "thread %ju", (uintmax_t)header->thread) : process;
	return fp_add_thread(reader->sink, header->pid && header->pid <= INT32_MAX ? (int32_t)header->pid : -1, -1, process,
						 name);
}

static bool begin_part(struct reader *reader, struct fp_cursor events)
{
	end_part(reader);
	enter_run(reader);
	reader->run.thread = add_thread(reader);
	memset(reader->body.sums, 0, sizeof(reader->body.sums));
	reader->is_in_part =
		run_set_events(&reader->run, events, !reader->run.is_xtree && !is_cachegrinds(&reader->header));
	reader->parts += reader->is_in_part;
	return reader->is_in_part;
}

static bool take_totals(struct reader *reader, struct fp_cursor line)
{
	uint64_t totals[MOST_EVENTS];
	size_t count = reader->run.event_count;
	if (!reader->is_in_part || !read_costs(line, count, totals))
		return false;
	reader->unequal_parts +=
		promises_totals(&reader->header) && memcmp(totals, reader->body.sums, count * sizeof(*totals)) != 0;
	reader->is_in_part = false;
	return true;
}

// Returns false if the line is no part of a header, or is malformed.
static bool take_header_line(struct reader *reader, struct fp_cursor line)
{
	struct header *header = &reader->header;
	if (!fp_bytes_contain(fp_rest(&line), ":"))
		return false;
	struct fp_bytes key = fp_read_until(&line, ':');
	if (fp_bytes_equal(key, "events"))
		return begin_part(reader, line);
	// Callgrind's summary comes first, and may exceed the sum of its lines.
	if (fp_bytes_equal(key, "totals") || (fp_bytes_equal(key, "summary") && is_cachegrinds(header)))
		return take_totals(reader, line);
	if (fp_bytes_equal(key, "pid") || fp_bytes_equal(key, "part") || fp_bytes_equal(key, "thread"))
		return fp_read_number(&line, 10,
							  fp_bytes_equal(key, "pid")    ? &header->pid
							  : fp_bytes_equal(key, "part") ? &header->part
															: &header->thread);
	if (fp_bytes_equal(key, "positions")) {
		reader->run.has_addresses = fp_bytes_contain(fp_rest(&line), "instr");
		reader->body.has_lines = fp_bytes_contain(fp_rest(&line), "line");
	} else if (fp_bytes_equal(key, "creator")) {
		header->creator = intern_bytes(&reader->texts, fp_rest(&line));
	} else if (fp_bytes_equal(key, "cmd")) {
		header->command = intern_bytes(&reader->texts, fp_rest(&line));
	} else {
		return fp_bytes_equal(key, "version") || fp_bytes_equal(key, "desc") || fp_bytes_equal(key, "event") ||
			   fp_bytes_equal(key, "summary");
	}
	return true;
}

static void take_line(struct reader *reader, struct fp_cursor line)
{
	if (fp_bytes_equal(fp_rest(&line), MAGIC))
		end_profile(reader);
	else if (line.left && *line.at != '#' && !(reader->is_in_part && body_take_line(&reader->body, line)) &&
			 !take_header_line(reader, line))
		reader->stray_lines += reader->is_in_part;
}

static struct fp_error *import_file(struct fp_sink *sink, struct fp_file *file, void *context)
{
	FP_AUTO(line_stream_close) struct line_stream *stream = line_stream_open(file);
	struct reader *reader = context;
	struct stream_end end;
	reader->path = fp_file_path(file);
	reader->parts = 0;
	for (struct fp_cursor lines, line; line_stream_next(stream, &lines);) {
		while (fp_read_line(&lines, &line))
			take_line(reader, console_line(line));
		fp_progress(sink, line_stream_position(stream), fp_file_size(file));
	}
	struct fp_error *error = line_stream_end(stream, &end);
	// A line of costs that was cut short would give wrong ones.
	struct fp_cursor last = console_line(fp_cursor_over(end.unfinished, false));
	if (!promises_totals(&reader->header) || fp_bytes_contain(fp_rest(&last), ":"))
		take_line(reader, last);
	end_profile(reader);
	if (!error && !reader->parts)
		error = fp_error_new("its line `events:` must name from 1 to %d events", MOST_EVENTS);
	return fp_error_wrap(error, "%s", reader->path);
}

// The tool's log adds nothing to a profile, but shows whether its process got as far as writing one.
static struct fp_error *check_logs(struct fp_sink *sink, struct fp_input *input)
{
	for (size_t i = 0; i < fp_input_count(input); i++) {
		struct fp_file *file = fp_input_file(input, i);
		struct fp_bytes log = fp_file_head(file);
		if (fp_input_won(input, file) ||
			!(fp_bytes_contain(log, "== Callgrind, a ") || fp_bytes_contain(log, "== Cachegrind, a ")))
			continue;
		FP_TRY(fp_file_contents(file, &log));
		if (fp_bytes_contain(log, " refs:"))
			continue;
		FP_AUTO_FREE char *what = fp_format(
			"the process of %s may have no profile: it was killed, or replaced itself by exec", fp_file_path(file));
		fp_count_loss(sink, FP_INFO(fp_loss, .kind = "unfinished", .severity = FP_LOSS, .what = what,
									.fix = "stop it with SIGTERM, not SIGKILL; --trace-children=yes follows an exec"));
	}
	return NULL;
}

static struct fp_error *import(struct fp_sink *sink, struct fp_input *input)
{
	struct reader reader = {sink, .run.sink = sink};
	end_profile(&reader);
	struct fp_error *error = import_by_file(sink, input, import_file, &reader);
	if (!error)
		error = check_logs(sink, input);
	run_finish(&reader.run);
	fp_map_deinit(&reader.run_parts);
	fp_strings_deinit(&reader.texts);
	return error;
}

const struct fp_importer callgrind_importer = {
	.size = sizeof(struct fp_importer),
	.abi = FP_IMPORTER_ABI,
	.name = "callgrind",
	.summary = "the Callgrind format: Callgrind, Cachegrind and Memcheck's xtree",
	.bid = bid,
	.import = import,
};
