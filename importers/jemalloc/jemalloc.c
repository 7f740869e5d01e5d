// jemalloc's heap profiles. A stack's line is followed by its counts for all threads, and then for each.
#include "common/heap_dumps.h"

static bool take_header(struct heap_dump *dump, struct fp_cursor line)
{
	return fp_read_literal(&line, "heap_v2/") && fp_read_number(&line, 10, &dump->sampling_interval);
}

static bool take_line(struct heap_dump *dump, struct fp_cursor line)
{
	struct dump_record record = {.addresses = dump->pending};
	uint64_t thread;
	if (fp_read_literal(&line, "@")) {
		dump->pending = fp_rest(&line);
		return true;
	}
	if (!fp_read_literal(&line, "t*:"))
		return fp_read_literal(&line, "t") && fp_read_number(&line, 10, &thread) && fp_read_literal(&line, ":");
	if (!read_dump_counts(&line, record.counts))
		return false;
	// The counts before the first stack are totals.
	if (record.addresses.data)
		FP_PUSH(&dump->records, record);
	dump->pending = (struct fp_bytes){0};
	return true;
}

// Reads PREFIX.PID.NUMBER.REASON.heap.
static bool parse_name(const char *path, struct dump_name *name)
{
	struct fp_cursor suffix, reason, number, pid_part;
	uint64_t pid;
	name->series_length = strlen(path);
	if (!take_last_part(path, &name->series_length, &suffix) || !take_last_part(path, &name->series_length, &reason) ||
		!take_last_part(path, &name->series_length, &number) || !fp_read_number(&number, 10, &name->number))
		return false;
	size_t length = name->series_length;
	bool has_pid = take_last_part(path, &length, &pid_part) && fp_read_number(&pid_part, 10, &pid) && pid <= INT32_MAX;
	name->pid = has_pid ? (int32_t)pid : -1;
	return has_pid;
}

static const struct dump_format format = {"jemalloc", take_header, take_line, parse_name};

static int bid(struct fp_file *file)
{
	return bid_on_heap_dump(file, &format, "heap_v2/");
}

static struct fp_error *import(struct fp_sink *sink, struct fp_input *input)
{
	return import_heap_dumps(sink, input, &format);
}

const struct fp_importer jemalloc_importer = {
	.size = sizeof(struct fp_importer),
	.abi = FP_IMPORTER_ABI,
	.name = "jemalloc",
	.summary = "jemalloc's heap profiles, singly or as a series",
	.bid = bid,
	.import = import,
};
