// Groups dumps into series by their names, and reports each series. Its last dump gives the events.
#include "common/heap_dumps.h"

#include "common/console_line.h"
#include "common/dump_maps.h"

#include <math.h>

// File times count in whole seconds, so a shorter series gives no rate.
#define FEWEST_SECONDS 3

struct dump_file {
	struct fp_file *file;
	struct dump_name name;
	uint32_t series;
	uint64_t time;
};

struct series {
	struct fp_sink *sink;
	const struct dump_format *format;
	int32_t pid;
	struct dump_maps maps; // of the latest dump that had any
	struct heap_dump dump;
	fp_thread thread;
	uint64_t stray_lines, truncated_dumps;
};

bool read_dump_counts(struct fp_cursor *text, uint64_t counts[DUMP_COUNTS])
{
	static const char *const separators[DUMP_COUNTS] = {":", "[", ":", "]"};
	for (size_t i = 0; i < DUMP_COUNTS; i++) {
		if (!fp_read_number(text, 10, &counts[i]))
			return false;
		fp_skip_blanks(text);
		if (!fp_read_literal(text, separators[i]))
			return false;
	}
	fp_skip_blanks(text);
	return true;
}

bool take_last_part(const char *path, size_t *length, struct fp_cursor *part)
{
	const char *name = path + folder_length(path), *end = path + *length;
	const char *dot = memrchr(name, '.', (size_t)(end - name));
	if (!dot)
		return false;
	*part = fp_cursor_over((struct fp_bytes){(const uint8_t *)dot + 1, (size_t)(end - dot - 1)}, false);
	*length = (size_t)(dot - path);
	return true;
}

// Moves past the next header.
static bool find_header(const struct dump_format *format, struct fp_cursor *lines, struct heap_dump *dump)
{
	for (struct fp_cursor line; fp_read_line(lines, &line);)
		if (format->take_header(dump, console_line(line)))
			return true;
	return false;
}

int bid_on_heap_dump(struct fp_file *file, const struct dump_format *format, const char *phrase)
{
	struct fp_cursor lines = fp_cursor_over(fp_file_text(file), false);
	return fp_bytes_contain(fp_rest(&lines), phrase) && find_header(format, &lines, &(struct heap_dump){0}) ? 90 : 0;
}

// Reads up to the next header, which a console's capture of several dumps has.
static void read_dump(struct series *series, struct fp_cursor *lines)
{
	bool has_maps = false;
	series->dump.records.count = 0;
	series->dump.pending = (struct fp_bytes){0};
	for (struct fp_cursor rest = *lines, line; fp_read_line(&rest, &line); *lines = rest) {
		line = console_line(line);
		if (series->format->take_header(&(struct heap_dump){0}, line))
			break;
		if (fp_read_literal(&line, "MAPPED_LIBRARIES:")) {
			has_maps = true;
			series->maps.code.count = 0;
		} else if (has_maps) {
			dump_maps_take_line(&series->maps, line);
		} else if (line.left && !series->format->take_line(&series->dump, line)) {
			series->stray_lines++;
		}
	}
	series->truncated_dumps += !has_maps;
}

// A block is sampled with a chance that grows with its size, so each sampled one stands for several.
static uint64_t estimate(const struct heap_dump *dump, const struct dump_record *record, enum dump_count which)
{
	const uint64_t *pair = &record->counts[which < ALL_BLOCKS ? LIVE_BLOCKS : ALL_BLOCKS];
	if (!dump->sampling_interval || !pair[0] || !pair[1])
		return record->counts[which];
	double chance = -expm1(-(double)pair[1] / (double)pair[0] / (double)dump->sampling_interval);
	return (uint64_t)fmin(round((double)record->counts[which] / chance), 1e18);
}

static void add_snapshot(struct series *series, uint32_t number, uint64_t time)
{
	FP_AUTO_ARRAY(struct fp_allocation) allocations = {0};
	const char *program = series->maps.program ? series->maps.program + folder_length(series->maps.program) : NULL;
	uint64_t total = 0;
	FP_EACH (record, &series->dump.records) {
		uint64_t bytes = estimate(&series->dump, record, LIVE_BYTES);
		if (bytes)
			FP_PUSH(&allocations, (struct fp_allocation){dump_maps_stack(&series->maps, record->addresses), bytes});
		total += bytes;
	}
	series->thread = fp_add_thread(series->sink, series->pid, -1, program, program);
	fp_add_snapshot(series->sink, FP_INFO(fp_snapshot, .thread = series->thread, .number = number, .time = time,
										  .heap = total, .is_detailed = true, .allocations = allocations.items,
										  .allocation_count = allocations.count));
}

static void add_event(struct series *series, const char *name, enum dump_count which)
{
	const struct heap_dump *dump = &series->dump;
	bool is_bytes = which == LIVE_BYTES || which == ALL_BYTES;
	fp_event event = fp_add_event(series->sink, name, is_bytes ? FP_UNIT_BYTES : FP_UNIT_COUNT);
	fp_set_event_flags(series->sink, event,
					   (dump->sampling_interval ? 0 : FP_EVENT_EXACT) | (which == LIVE_BYTES ? FP_EVENT_DERIVED : 0));
	FP_EACH (record, &dump->records)
		if (record->counts[which])
			fp_add_sample(series->sink,
						  FP_INFO(fp_sample, .event = event, .thread = series->thread, .cpu = -1, .time = FP_NO_TIME,
								  .stack = dump_maps_stack(&series->maps, record->addresses),
								  .count = is_bytes ? estimate(dump, record, which - 1) : record->counts[which],
								  .weight = estimate(dump, record, which)));
}

static void add_events(struct series *series)
{
	bool has_totals = false;
	FP_EACH (record, &series->dump.records)
		has_totals |= record->counts[ALL_BLOCKS] > 0;
	add_event(series, "inuse_space", LIVE_BYTES);
	add_event(series, "inuse_objects", LIVE_BLOCKS);
	// jemalloc counts these only on request.
	if (has_totals) {
		add_event(series, "alloc_space", ALL_BYTES);
		add_event(series, "alloc_objects", ALL_BLOCKS);
	}
}

// A dump holds no time, so the files' own are used, unless copying has evidently lost them. The dumps of one second are
// spread over it.
static bool take_file_times(struct dump_file *files, size_t count)
{
	int64_t first = fp_file_mtime(files[0].file), last = fp_file_mtime(files[count - 1].file);
	for (size_t i = 1; i < count; i++)
		if (fp_file_mtime(files[i].file) < fp_file_mtime(files[i - 1].file))
			return false;
	if (first < 0 || last - first < FEWEST_SECONDS)
		return false;
	for (size_t start = 0, end = 0; start < count; start = end) {
		int64_t second = fp_file_mtime(files[start].file);
		while (end < count && fp_file_mtime(files[end].file) == second)
			end++;
		for (size_t i = start; i < end; i++)
			files[i].time = (uint64_t)(second - first) * 1000 + (i - start) * 1000 / (end - start);
	}
	return true;
}

static void count_losses(const struct series *series, uint32_t dumps, bool has_times)
{
	struct fp_sink *sink = series->sink;
	if (series->truncated_dumps)
		fp_count_loss(sink,
					  FP_INFO(fp_loss, .kind = "truncated", .severity = FP_INCOMPLETE, .count = series->truncated_dumps,
							  .what = "dumps end before their list of mapped files, which names need",
							  .fix = "check the free space on the board, and copy the files again"));
	if (series->stray_lines)
		fp_count_loss(sink, FP_INFO(fp_loss, .kind = "stray-lines", .severity = FP_LOSS, .count = series->stray_lines,
									.what = "lines of the heap profile could not be read, and were skipped"));
	if (series->dump.sampling_interval) {
		FP_AUTO_FREE char *what = fp_format("the figures are estimates: %s sampled one allocation in every %ju bytes",
											series->format->tool, (uintmax_t)series->dump.sampling_interval);
		fp_count_loss(sink, FP_INFO(fp_loss, .kind = "sampled-heap", .severity = FP_NOTE, .what = what));
	}
	if (dumps > 1)
		fp_count_loss(sink,
					  FP_INFO(fp_loss, .kind = "dump-times", .severity = FP_NOTE,
							  .what = has_times ? "the dumps' times are those at which their files were last changed"
												: "the files' times do not say when the dumps were made",
							  .fix = has_times ? NULL : "bring them home with `fieldprof-collect pack` or cp -p"));
}

static void series_deinit(struct series *series)
{
	dump_maps_deinit(&series->maps);
	FP_ARRAY_FREE(&series->dump.records);
}

static struct fp_error *import_series(struct fp_sink *sink, const struct dump_format *format, struct dump_file *files,
									  size_t count)
{
	FP_AUTO(series_deinit) struct series series = {sink, format, files->name.pid, {sink}};
	bool has_times = take_file_times(files, count);
	uint32_t dumps = 0;
	fp_begin_run(sink, fp_file_path(files[count - 1].file));
	fp_set_fact(sink, "time_unit", has_times ? "ms" : "dumps");
	for (size_t i = 0; i < count; i++) {
		struct fp_bytes contents;
		FP_TRY(fp_file_contents(files[i].file, &contents));
		for (struct fp_cursor lines = fp_cursor_over(contents, false); find_header(format, &lines, &series.dump);) {
			read_dump(&series, &lines);
			add_snapshot(&series, dumps, has_times ? files[i].time : dumps);
			dumps++;
		}
		fp_progress(sink, i, count);
	}
	if (dumps == 1)
		fp_set_fact(sink, "heap_kind", FP_HEAP_KIND_MOMENT);
	fp_set_fact(sink, "command", series.maps.program);
	add_events(&series);
	count_losses(&series, dumps, has_times);
	return NULL;
}

static int compare_files(const void *left, const void *right)
{
	const struct dump_file *a = left, *b = right;
	int order = a->series != b->series ? FP_COMPARE(a->series, b->series) : FP_COMPARE(a->name.number, b->name.number);
	return order ? order : strcmp(fp_file_path(a->file), fp_file_path(b->file));
}

struct fp_error *import_heap_dumps(struct fp_sink *sink, struct fp_input *input, const struct dump_format *format)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings prefixes = {0};
	FP_AUTO_ARRAY(struct dump_file) files = {0};
	for (size_t i = 0; i < fp_input_count(input); i++) {
		struct dump_file file = {fp_input_file(input, i)};
		const char *path = fp_file_path(file.file);
		if (!fp_input_won(input, file.file))
			continue;
		if (!format->parse_name(path, &file.name))
			file.name = (struct dump_name){strlen(path), 0, -1};
		file.series = fp_strings_add(&prefixes, path, file.name.series_length);
		FP_PUSH(&files, file);
	}
	FP_SORT(&files, compare_files);
	for (size_t start = 0, end = 0; start < files.count; start = end) {
		while (end < files.count && files.items[end].series == files.items[start].series)
			end++;
		FP_TRY(import_series(sink, format, files.items + start, end - start));
	}
	return NULL;
}
