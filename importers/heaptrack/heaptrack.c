// heaptrack's output, raw or interpreted, and compressed or not: a run for each recording.
#include "common/by_file.h"
#include "common/console_line.h"
#include "common/decompressor.h"
#include "common/line_stream.h"
#include "heaptrack/recording.h"

// A small compressed file may not define more stacks and blocks than this, so that it cannot exhaust memory.
#define SIZE_ALLOWANCE (4 << 20)
#define SIZE_PER_BYTE 64

// Moves past the next header.
static bool find_header(struct fp_cursor *lines, struct heaptrack_header *header)
{
	for (struct fp_cursor line; fp_read_line(lines, &line);)
		if (heaptrack_header_parse(line, header))
			return true;
	return false;
}

// The program or its command line follows the header.
static bool starts_recording(struct fp_cursor lines)
{
	struct fp_cursor line = {0};
	while (!line.left && fp_read_line(&lines, &line))
		line = console_line(line);
	return !line.left || fp_read_literal(&line, "x ") || fp_read_literal(&line, "X ");
}

static int bid(struct fp_file *file)
{
	uint8_t buffer[256];
	struct heaptrack_header header;
	struct fp_bytes start = decompressed_head(fp_file_head(file), buffer, sizeof(buffer));
	// Anything else may be an archive that has a recording in it.
	if (start.size && !fp_bytes_start_with(start, "v "))
		return 0;
	struct fp_cursor lines = fp_cursor_over(start.size ? start : fp_file_text(file), false);
	return fp_bytes_contain(fp_rest(&lines), "v 1") && find_header(&lines, &header) && starts_recording(lines) ? 90 : 0;
}

// The file holds no pid, but its name usually ends in one, as in heaptrack.PROGRAM.PID.zst. -1 if it does not.
static int32_t pid_in_name(const char *path)
{
	struct fp_cursor name = fp_cursor_over(fp_bytes_of(path + folder_length(path)), false);
	int32_t pid = -1;
	if (!fp_read_literal(&name, "heaptrack."))
		return pid;
	while (name.left) {
		struct fp_cursor part = fp_cursor_over(fp_read_until(&name, '.'), false);
		uint64_t number;
		if (fp_read_number(&part, 10, &number) && !part.left && number <= INT32_MAX)
			pid = (int32_t)number;
	}
	return pid;
}

static void count_early_end(struct fp_sink *sink, const struct stream_end *end)
{
	struct fp_cursor last = console_line(fp_cursor_over(end->unfinished, false));
	// A whole recording ends with its resident size or with comments, which lose nothing by lacking their line end.
	bool ends_mid_line = last.left && !fp_read_literal(&last, "R ") && !fp_read_literal(&last, "#");
	if (!end->damage && !ends_mid_line)
		return;
	FP_AUTO_FREE char *what =
		end->damage
			? fp_format("heaptrack's file cannot be decompressed to its end (%s); the rest was read", end->damage)
			: fp_strdup("heaptrack's file ends in the middle of a line; the rest was read");
	fp_count_loss(sink, FP_INFO(fp_loss, .kind = "truncated", .severity = FP_INCOMPLETE, .what = what,
								.fix = "check the free space on the board, and copy the file again"));
}

struct reader {
	struct fp_file *file;
	struct line_stream *stream;
	struct fp_cursor lines;
	bool is_at_end;
};

static bool has_lines(struct reader *reader)
{
	reader->is_at_end = reader->is_at_end || (!reader->lines.left && !line_stream_next(reader->stream, &reader->lines));
	return !reader->is_at_end;
}

static struct fp_error *read_recording(struct fp_sink *sink, struct reader *reader, struct heaptrack_header header,
									   enum fp_arch arch)
{
	FP_AUTO(recording_deinit) struct recording recording = {sink, arch};
	const char *path = fp_file_path(reader->file);
	FP_TRY(recording_begin(&recording, path, header));
	while (has_lines(reader)) {
		recording_read(&recording, &reader->lines);
		uint64_t position = line_stream_position(reader->stream);
		fp_progress(sink, position, fp_file_size(reader->file));
		if (recording_size(&recording) > FP_MIN(SIZE_ALLOWANCE + SIZE_PER_BYTE * position, INT32_MAX))
			return fp_error_new("%s: has more than %d stacks or live blocks for each of its bytes, which is the limit",
								path, SIZE_PER_BYTE);
		if (recording.history.sites.count >> SITE_BITS)
			return fp_error_new("%s: allocates from more than %d stacks, which is the limit", path, 1 << SITE_BITS);
		if (reader->lines.left)
			break;
	}
	recording_report(&recording, pid_in_name(path));
	return NULL;
}

static struct fp_error *import_file(struct fp_sink *sink, struct fp_file *file, void *input)
{
	FP_AUTO(line_stream_close) struct line_stream *stream = line_stream_open(file);
	struct reader reader = {file, stream};
	struct heaptrack_header header;
	struct stream_end end;
	bool has_recording = false;
	while (has_lines(&reader))
		if (find_header(&reader.lines, &header)) {
			FP_TRY(read_recording(sink, &reader, header, fp_arch_named(fp_input_fact(input, "arch"))));
			has_recording = true;
		}
	FP_TRY(fp_error_wrap(line_stream_end(stream, &end), "%s", fp_file_path(file)));
	if (!has_recording)
		return fp_error_new("%s: heaptrack's file ends in its first line", fp_file_path(file));
	count_early_end(sink, &end);
	return NULL;
}

static struct fp_error *import(struct fp_sink *sink, struct fp_input *input)
{
	return import_by_file(sink, input, import_file, input);
}

const struct fp_importer heaptrack_importer = {
	.size = sizeof(struct fp_importer),
	.abi = FP_IMPORTER_ABI,
	.name = "heaptrack",
	.summary = "heaptrack's recordings, raw or interpreted",
	.bid = bid,
	.import = import,
	.runtime_modules = (const char *const[]){"libheaptrack_*", NULL},
	.decompresses = true,
};
