// The heap profiles of gperftools' tcmalloc. Each line has a stack's counts, and then its addresses.
#include "common/heap_dumps.h"

static bool take_header(struct heap_dump *dump, struct fp_cursor line)
{
	uint64_t totals[DUMP_COUNTS];
	if (!fp_read_literal(&line, "heap profile:") || !read_dump_counts(&line, totals) || !fp_read_literal(&line, "@"))
		return false;
	fp_skip_blanks(&line);
	dump->sampling_interval = 0;
	if (fp_read_literal(&line, "heap_v2/"))
		return fp_read_number(&line, 10, &dump->sampling_interval);
	return fp_read_literal(&line, "heapprofile");
}

static bool take_line(struct heap_dump *dump, struct fp_cursor line)
{
	struct dump_record record;
	if (!read_dump_counts(&line, record.counts) || !fp_read_literal(&line, "@"))
		return false;
	record.addresses = fp_rest(&line);
	FP_PUSH(&dump->records, record);
	return true;
}

// Reads PREFIX.NUMBER.heap.
static bool parse_name(const char *path, struct dump_name *name)
{
	struct fp_cursor suffix, number;
	*name = (struct dump_name){strlen(path), .pid = -1};
	return take_last_part(path, &name->series_length, &suffix) && take_last_part(path, &name->series_length, &number) &&
		   fp_read_number(&number, 10, &name->number);
}

static const struct dump_format format = {"tcmalloc", take_header, take_line, parse_name};

static int bid(struct fp_file *file)
{
	return bid_on_heap_dump(file, &format, "heap profile:");
}

static struct fp_error *import(struct fp_sink *sink, struct fp_input *input)
{
	return import_heap_dumps(sink, input, &format);
}

const struct fp_importer gperftools_importer = {
	.size = sizeof(struct fp_importer),
	.abi = FP_IMPORTER_ABI,
	.name = "gperftools",
	.summary = "heap profiles from gperftools' tcmalloc, singly or as a series",
	.bid = bid,
	.import = import,
};
