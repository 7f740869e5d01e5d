// The perf importer: finds the three layouts (file, pipe and directory) and reads their headers.
#include "common/by_file.h"
#include "recording.h"

#define PIPE_HEADER_SIZE 16
#define SHORT_HEADER_SIZE 72
#define HEADER_SIZE 104
#define MAX_SECTION_SIZE (256 << 20)
#define MAX_DIRECTORY_FILES 1024
#define COMPANION_PATH "scheduling/wakeups.data"

struct section {
	uint64_t offset, size;
};

struct header {
	uint64_t size, attr_size;
	struct section attrs, data;
	uint8_t features[HEADER_FEAT_BITS]; // a flag each
};

static bool is_big_endian(struct fp_bytes head)
{
	// The old magic is the same text in both byte orders; there the header's small size tells.
	return fp_bytes_start_with(head, "2ELIFREP") ||
		   (fp_bytes_start_with(head, "PERFFILE") && head.size > 8 && !head.data[8]);
}

static int perf_bid(struct fp_file *file)
{
	struct fp_bytes head = fp_file_head(file);
	bool is_recording =
		fp_bytes_start_with(head, "PERFILE2") || fp_bytes_start_with(head, "PERFFILE") || is_big_endian(head);
	return is_recording || is_itt_file(file) ? 100 : 0;
}

static struct section read_section(struct fp_cursor *cursor)
{
	uint64_t offset = fp_read_u64(cursor);
	return (struct section){offset, fp_read_u64(cursor)};
}

// The bitmap is an array of the writer's `long`, whose width matters on a big-endian board. Every perf sets the host
// name's bit, so that shows which reading is right.
static void read_feature_bits(struct fp_cursor cursor, struct header *header)
{
	for (unsigned width = 8; width >= 4 && !header->features[HEADER_HOSTNAME]; width -= 4) {
		struct fp_cursor words = cursor;
		uint64_t word = 0;
		for (unsigned bit = 0; bit < HEADER_FEAT_BITS; bit++) {
			if (bit % (width * 8) == 0)
				word = fp_read_word(&words, width);
			header->features[bit] = word >> bit % (width * 8) & 1;
		}
	}
}

static struct fp_error *read_header(struct fp_cursor cursor, struct header *header)
{
	fp_skip(&cursor, 8);
	header->size = fp_read_u64(&cursor);
	if (header->size == PIPE_HEADER_SIZE)
		return NULL;
	header->attr_size = fp_read_u64(&cursor);
	header->attrs = read_section(&cursor);
	header->data = read_section(&cursor);
	read_section(&cursor);
	if (cursor.overrun)
		return fp_error_new("a perf recording that ends inside its header");
	if (header->size < SHORT_HEADER_SIZE || header->attr_size < 64 + sizeof(struct section) || !header->attrs.size)
		return fp_error_new("a perf recording whose header is damaged");
	if (header->size >= HEADER_SIZE)
		read_feature_bits(cursor, header);
	return NULL;
}

// NULL if the file does not hold all of it.
static uint8_t *load_section(struct fp_file *file, struct section section, bool big_endian, struct fp_cursor *content)
{
	size_t got = 0;
	if (section.size > MAX_SECTION_SIZE || section.offset > fp_file_size(file) ||
		section.size > fp_file_size(file) - section.offset)
		return NULL;
	FP_AUTO_FREE uint8_t *bytes = fp_realloc(NULL, section.size, 1);
	fp_error_free(fp_file_read(file, section.offset, bytes, section.size, &got));
	*content = fp_cursor_over((struct fp_bytes){bytes, got}, big_endian);
	return got == section.size ? FP_MOVE(bytes) : NULL;
}

static struct fp_error *read_attrs(struct recording *recording, struct fp_file *file, const struct header *header)
{
	struct fp_cursor entries;
	FP_AUTO_FREE uint8_t *bytes = load_section(file, header->attrs, recording->big_endian, &entries);
	if (!bytes)
		return fp_error_new("a perf recording that ends before its events are described");
	while (entries.left >= header->attr_size && recording->attrs.count < MAX_ATTRS) {
		struct fp_cursor attr = fp_read_cursor(&entries, header->attr_size - sizeof(struct section), 1), ids;
		FP_AUTO_FREE uint8_t *id_bytes = load_section(file, read_section(&entries), recording->big_endian, &ids);
		attrs_add(recording, attr, id_bytes ? ids : (struct fp_cursor){0});
	}
	return NULL;
}

static bool is_simpleperf_files(unsigned feature)
{
	return feature == FEAT_FILE || feature == FEAT_FILE2;
}

// Embedded symbols go to modules, so they wait until the records have named those. The rest is best known first.
enum feature_set { DESCRIPTIONS = 1, EMBEDDED_SYMBOLS = 2 };

static void read_features(struct recording *recording, struct fp_file *file, const struct header *header, unsigned sets)
{
	size_t count = 0;
	for (unsigned feature = 0; feature < HEADER_FEAT_BITS; feature++)
		count += header->features[feature];
	struct fp_cursor table, content;
	struct section place = {header->data.offset + header->data.size, count * sizeof(struct section)};
	FP_AUTO_FREE uint8_t *table_bytes = load_section(file, place, recording->big_endian, &table);
	bool is_whole = table_bytes != NULL;
	for (unsigned feature = 0; table_bytes && feature < HEADER_FEAT_BITS; feature++) {
		struct section section = header->features[feature] ? read_section(&table) : (struct section){0};
		if (!section.size || !(sets & (is_simpleperf_files(feature) ? EMBEDDED_SYMBOLS : DESCRIPTIONS)))
			continue;
		FP_AUTO_FREE uint8_t *bytes = load_section(file, section, recording->big_endian, &content);
		if (bytes)
			read_feature(recording, feature, content);
		is_whole = is_whole && bytes;
	}
	if (!is_whole)
		recording_loss(recording, "cut-recording", FP_INCOMPLETE, 0,
					   "the recording is cut short: its build IDs and perhaps its last samples are gone",
					   "copy it from the board again");
}

// Tracepoints and BPF output are known only by their names, so their samples cannot be read without those.
static bool needs_event_names(const struct recording *recording)
{
	FP_EACH (attr, &recording->attrs)
		if (attr->type == TYPE_TRACEPOINT || (attr->type == TYPE_SOFTWARE && attr->config == COUNT_SW_BPF_OUTPUT))
			return true;
	return false;
}

typedef FP_ARRAY(struct record_source) source_list;

// `perf record --threads` writes data.0, data.1 and so on beside the header.
static void find_directory_files(struct recording *recording, struct fp_file *file, source_list *sources)
{
	for (unsigned number = 0; number < MAX_DIRECTORY_FILES; number++) {
		FP_AUTO_FREE char *path = fp_format("%s.%u", fp_file_path(file), number);
		struct fp_file *part = fp_input_find(recording->input, path);
		if (part)
			FP_PUSH(sources, (struct record_source){part, 0, fp_file_size(part)});
	}
}

static struct fp_error *read_file_layout(struct recording *recording, struct fp_file *file, const struct header *header)
{
	FP_TRY(read_attrs(recording, file, header));
	scheduling_start(recording);
	bool was_killed = !header->data.size;
	// The descriptions lie at the end. In a bundle, which has said what matters of them, they can wait.
	bool can_wait = fp_file_is_streamed(file) && !needs_event_names(recording);
	if (!was_killed && !can_wait)
		read_features(recording, file, header, DESCRIPTIONS);

	uint64_t end = fp_file_size(file), start = FP_MIN(header->data.offset, end);
	FP_AUTO_FREE source_list sources = {0};
	FP_PUSH(&sources,
			(struct record_source){file, start, was_killed ? end : start + FP_MIN(header->data.size, end - start)});
	if (header->features[HEADER_DIR_FORMAT])
		find_directory_files(recording, file, &sources);
	maps_start(recording);
	proc_maps_start(recording, file);
	read_records(recording, sources.items, sources.count);

	if (was_killed && recording->samples)
		recording_loss(
			recording, "killed-recording", FP_INCOMPLETE, 0,
			"perf was killed or ran out of space before it finished: the last samples and all build IDs are missing",
			"stop perf with Ctrl-C or SIGINT");
	else if (!was_killed && (can_wait || header->features[FEAT_FILE] || header->features[FEAT_FILE2]))
		read_features(recording, file, header, EMBEDDED_SYMBOLS | (can_wait ? DESCRIPTIONS : 0));
	if (header->features[HEADER_DIR_FORMAT] && sources.count == 1 && !recording->samples)
		recording_loss(recording, "missing-parts", FP_INCOMPLETE, 0,
					   "the samples are in files data.0, data.1 ... beside this one",
					   "name the whole perf.data folder");
	return NULL;
}

static void recording_deinit(struct recording *recording)
{
	struct fp_map *maps[] = {&recording->attr_by_id,          &recording->count_by_id,     &recording->task_by_tid,
							 &recording->build_id_by_path,    &recording->seen_modules,    &recording->inode_by_path,
							 &recording->last_module_by_path, &recording->proc_maps_by_pid};
	void *memory[] = {recording->attrs.items,  recording->counts.items,      recording->chain.items,
					  recording->tasks.items,  recording->build_ids.items,   recording->modules.items,
					  recording->pieces.items, recording->kernel_maps.items, recording->text_maps.items,
					  recording->kallsyms,     recording->rings.items};
	for (size_t i = 0; i < FP_COUNT(maps); i++)
		fp_map_deinit(maps[i]);
	for (size_t i = 0; i < FP_COUNT(memory); i++)
		free(memory[i]);
	event_formats_deinit(&recording->formats);
	itt_destroy(recording->itt);
	fp_strings_deinit(&recording->texts);
}

static struct fp_error *import_recording(struct fp_sink *sink, const struct fp_input *input, struct fp_file *file,
										 const file_group *annotations, struct companion *companion)
{
	struct fp_bytes head = fp_file_head(file);
	const char *machine = fp_input_fact(input, "arch");
	FP_AUTO(recording_deinit)
	struct recording recording = {
		.sink = sink,
		.input = input,
		.companion = companion,
		.is_companion = companion && companion->file == file,
		.scheduler.threads.sink = sink,
		.big_endian = is_big_endian(head),
		.arch = fp_arch_named(machine),
		.arch_is_settled = machine != NULL,
	};
	struct header header = {0};
	FP_TRY(read_header(fp_cursor_over(head, recording.big_endian), &header));
	if (!recording.is_companion)
		fp_begin_run(sink, fp_file_path(file));
	itt_start(&recording, annotations);
	if (header.size == PIPE_HEADER_SIZE) {
		maps_start(&recording);
		read_records(&recording, &(struct record_source){file, PIPE_HEADER_SIZE, fp_file_size(file)}, 1);
	} else {
		FP_TRY(read_file_layout(&recording, file, &header));
	}
	read_embedded_kallsyms(&recording);
	off_cpu_finish(&recording);
	scheduling_finish(&recording);
	FP_EACH (task, &recording.tasks)
		deferred_finish(&recording, task);
	itt_finish(&recording);
	report_losses(&recording);
	return NULL;
}

// perf keeps the previous recording beside the new one.
static bool is_superseded(const struct fp_input *input, const struct fp_file *file)
{
	const char *path = fp_file_path(file), *suffix = strrchr(path, '.');
	FP_AUTO_FREE char *current =
		suffix && strcmp(suffix, ".old") == 0 ? fp_strndup(path, (size_t)(suffix - path)) : NULL;
	return current && fp_input_find(input, current);
}

struct survey {
	const struct fp_input *input;
	struct itt_files itt;
};

// A companion whose perf was killed lacks the formats of its events, and is of no use.
static struct fp_file *companion_of(const struct fp_input *input, const struct fp_file *file)
{
	const char *path = fp_file_path(file);
	FP_AUTO_FREE char *beside = fp_format("%.*s" COMPANION_PATH, (int)folder_length(path), path);
	struct fp_file *found = strcmp(basename(path), "perf.data") == 0 ? fp_input_find(input, beside) : NULL;
	if (!found || !fp_input_won(input, found))
		return NULL;
	struct header header = {0};
	fp_error_free(read_header(fp_cursor_over(fp_file_head(found), is_big_endian(fp_file_head(found))), &header));
	return header.data.size && header.data.size < fp_file_size(found) ? found : NULL;
}

static bool is_companion(const struct fp_input *input, const struct fp_file *file)
{
	const char *path = fp_file_path(file), *tail = strstr(path, COMPANION_PATH);
	FP_AUTO_FREE char *main_path = tail ? fp_format("%.*sperf.data", (int)(tail - path), path) : NULL;
	return main_path && fp_input_find(input, main_path);
}

static struct fp_error *import_with_companion(struct fp_sink *sink, const struct survey *survey, struct fp_file *file)
{
	struct companion companion = {companion_of(survey->input, file)};
	struct fp_error *error = import_recording(sink, survey->input, file, itt_files_beside(&survey->itt, file),
											  companion.file ? &companion : NULL);
	if (!error && companion.file)
		error = import_recording(sink, survey->input, companion.file, &(file_group){0}, &companion);
	FP_ARRAY_FREE(&companion.stacks);
	return error;
}

static struct fp_error *import_file(struct fp_sink *sink, struct fp_file *file, void *context)
{
	const struct survey *survey = context;
	// Annotations are read with their recording.
	if (is_itt_file(file) && itt_file_has_recording(&survey->itt, file))
		return NULL;
	if (is_itt_file(file))
		return fp_error_new(
			"%s: ITT annotations without their recording; name a folder that holds this file and perf.data",
			fp_file_path(file));
	if (is_companion(survey->input, file))
		return NULL;
	if (!is_superseded(survey->input, file))
		return fp_error_wrap(import_with_companion(sink, survey, file), "%s", fp_file_path(file));
	FP_AUTO_FREE char *what = fp_format("%s, an earlier recording, was left out", fp_file_path(file));
	fp_count_loss(sink, FP_INFO(fp_loss, .kind = "left-out", .what = what, .fix = "name that file to read it"));
	return NULL;
}

static struct fp_error *perf_import(struct fp_sink *sink, struct fp_input *input)
{
	struct survey survey = {input};
	itt_files_find(input, &survey.itt);
	struct fp_error *error = import_by_file(sink, input, import_file, &survey);
	itt_files_deinit(&survey.itt);
	return error;
}

const struct fp_importer perf_importer = {
	.size = sizeof(struct fp_importer),
	.abi = FP_IMPORTER_ABI,
	.name = "perf",
	.summary = "perf.data of Linux perf and Android simpleperf: files, pipes and directories, compressed or not",
	.bid = perf_bid,
	.import = perf_import,
};
