// The log of `fieldprof-collect watch`: a run for each.
#include "common/by_file.h"
#include "common/console_line.h"
#include "watch/gauges.h"

#define LOG_FORMAT 1

// Moves past the next header.
static bool find_header(struct fp_cursor *lines, uint64_t *format)
{
	for (struct fp_cursor line; fp_read_line(lines, &line);) {
		line = console_line(line);
		if (fp_read_literal(&line, WATCH_HEADER) && fp_read_number(&line, 10, format) && !line.left)
			return true;
	}
	return false;
}

static int bid(struct fp_file *file)
{
	struct fp_cursor lines = fp_cursor_over(fp_file_text(file), false);
	return fp_bytes_contain(fp_rest(&lines), WATCH_HEADER) && find_header(&lines, &(uint64_t){0}) ? 90 : 0;
}

static uint64_t count_unread(const struct watch_log *log)
{
	uint64_t count = 0;
	FP_EACH (process, &log->processes)
		count += readings_of(process, "start").count > 1 && !readings_of(process, "files").count &&
				 !readings_of(process, "heap").count;
	return count;
}

static void count_losses(struct fp_sink *sink, const struct watch_log *log)
{
	const struct fp_loss losses[] = {
		{sizeof(struct fp_loss), "unfinished-samples", FP_NOTE, log->unfinished_samples,
		 "samples of the watch are cut short, as by a power cut or a full disk, and were left out"},
		{sizeof(struct fp_loss), "damaged-lines", FP_LOSS, log->damaged_lines,
		 "lines of the watch's log could not be read whole"},
		{sizeof(struct fp_loss), "unread-processes", FP_LOSS, count_unread(log),
		 "processes did not let the collector see their descriptors and mappings", "run it as root"},
	};
	for (size_t i = 0; i < FP_COUNT(losses); i++)
		if (losses[i].count)
			fp_count_loss(sink, &losses[i]);
	if (!log->samples)
		fp_count_loss(sink, FP_INFO(fp_loss, .kind = "truncated", .severity = FP_INCOMPLETE,
									.what = "the watch's log ends before its first sample does"));
}

static struct fp_error *import_file(struct fp_sink *sink, struct fp_file *file, void *context)
{
	(void)context;
	struct fp_bytes contents;
	uint64_t format;
	FP_TRY(fp_file_contents(file, &contents));
	for (struct fp_cursor lines = fp_cursor_over(contents, false); find_header(&lines, &format);) {
		if (format != LOG_FORMAT)
			return fp_error_new("%s: the watch's log is in format %ju; this fieldprof reads format %d",
								fp_file_path(file), (uintmax_t)format, LOG_FORMAT);
		FP_AUTO(watch_log_deinit) struct watch_log log = {0};
		fp_begin_run(sink, fp_file_path(file));
		watch_log_read(&log, &lines);
		report_gauges(sink, &log);
		count_losses(sink, &log);
	}
	return NULL;
}

static struct fp_error *import(struct fp_sink *sink, struct fp_input *input)
{
	return import_by_file(sink, input, import_file, NULL);
}

const struct fp_importer watch_importer = {
	.size = sizeof(struct fp_importer),
	.abi = FP_IMPORTER_ABI,
	.name = "watch",
	.summary = "memory, descriptors and threads over time, from fieldprof-collect watch",
	.bid = bid,
	.import = import,
};
