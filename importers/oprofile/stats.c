// A session's own count of what it dropped: a file per counter.
#include "session.h"

static const struct {
	const char *name, *what, *fix;
} counters[] = {
	{"lost_records_by_kernel", "records were lost to a full ring buffer",
	 "sample less often, with a larger count in -e"},
	{"sample_lost_overflow", "samples were lost to a full CPU buffer",
	 "sample less often, or enlarge --cpu-buffer-size"},
	{"event_lost_overflow", "samples were lost to a full event buffer", "sample less often, or enlarge --buffer-size"},
	{"lost_no_mapping", "samples were dropped by operf because nothing was known to be mapped there", NULL},
	{"lost_bt_no_mapping", "callers were dropped by operf because nothing was known to be mapped there", NULL},
};

static void count_one(struct fp_sink *sink, const char *name, uint64_t count)
{
	FP_AUTO_FREE char *other = fp_format("samples were dropped by oprofile (%s)", name);
	struct fp_loss *loss = FP_INFO(fp_loss, .kind = "lost-samples", .severity = FP_LOSS, .count = count, .what = other);
	for (size_t i = 0; i < FP_COUNT(counters); i++)
		if (strcmp(name, counters[i].name) == 0) {
			loss->what = counters[i].what;
			loss->fix = counters[i].fix;
		}
	fp_count_loss(sink, loss);
}

static size_t first_file_from(const struct fp_input *input, const char *path)
{
	size_t low = 0;
	for (size_t high = fp_input_count(input); low < high;) {
		size_t middle = low + (high - low) / 2;
		if (strcmp(fp_file_path(fp_input_file(input, middle)), path) < 0)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void count_lost_samples(struct fp_sink *sink, const struct fp_input *input, const char *session_folder)
{
	FP_AUTO_FREE char *folder = fp_format("%sstats/", session_folder);
	for (size_t i = first_file_from(input, folder); i < fp_input_count(input); i++) {
		struct fp_file *file = fp_input_file(input, i);
		const char *path = fp_file_path(file), *name = basename(path);
		struct fp_cursor place = fp_cursor_over(fp_bytes_of(path), false);
		if (!fp_read_literal(&place, folder))
			break;
		struct fp_cursor text = fp_cursor_over(fp_file_head(file), false), line;
		uint64_t count;
		if (fp_read_literal(&place, "throttled/")) {
			FP_AUTO_FREE char *what =
				fp_format("the kernel paused the sampling of %s at times, because it took too long", name);
			fp_count_loss(
				sink, FP_INFO(fp_loss, .kind = "throttled", .severity = FP_LOSS, .what = what, .fix = counters[0].fix));
		} else if (strstr(name, "lost") && fp_read_line(&text, &line) && fp_read_number(&line, 10, &count) && count) {
			count_one(sink, name, count);
		}
	}
}
