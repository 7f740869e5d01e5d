// Google's profile.proto, compressed or not: a run for each file.
#include "common/by_file.h"
#include "common/decompressor.h"
#include "pprof/samples.h"

#include <time.h>

#define HEAD_SIZE 4096
#define PIECE_SIZE (1 << 20)
// The profile is held in memory, so a small file may not unpack to more than this many times its size.
#define MOST_INFLATION 200
#define MOST_SAMPLE_TYPES 64

// A sample type has nothing but the indexes of its name and its unit.
static bool is_value_type(struct fp_cursor message)
{
	size_t count = 0;
	for (struct field field; read_field(&message, &field); count++)
		if (field.has_bytes || field.number > 2)
			return false;
	return count && !message.overrun;
}

// The format has no magic, so each field at the start must be one of a profile, with that field's type.
static int bid(struct fp_file *file)
{
	uint8_t buffer[HEAD_SIZE];
	struct fp_bytes head = fp_file_head(file), unpacked = decompressed_head(head, buffer, sizeof(buffer));
	struct fp_cursor profile = fp_cursor_over(unpacked.size ? unpacked : head, false);
	size_t count = 0, types = 0;
	for (struct field field; read_field(&profile, &field); count++) {
		bool is_type = field.number == PROFILE_SAMPLE_TYPE || field.number == PROFILE_PERIOD_TYPE;
		bool is_message = field.number <= PROFILE_STRING || is_type;
		if (field.number >= PROFILE_FIELDS || (field.number != PROFILE_COMMENT && field.has_bytes != is_message) ||
			(is_type && !is_value_type(field.bytes)))
			return 0;
		types += is_type;
	}
	return types && count >= 3 ? 70 : 0;
}

typedef FP_ARRAY(uint8_t) byte_list;

// Leaves `unpacked` empty if the contents are not compressed.
static struct fp_error *unpack(struct fp_bytes contents, byte_list *unpacked, bool *is_whole)
{
	FP_AUTO(decompressor_deinit) struct decompressor decompressor = {0};
	struct fp_cursor rest = fp_cursor_over(contents, false), piece = {0};
	if (!decompressor_init(&decompressor, contents))
		return NULL;
	for (size_t got = PIECE_SIZE; !decompressor.damage && (got == PIECE_SIZE || rest.left);) {
		size_t used = unpacked->count;
		if (used > PIECE_SIZE && used / MOST_INFLATION > contents.size)
			return fp_error_new("unpacks to more than %d times its size, which is the limit", MOST_INFLATION);
		if (!piece.left)
			piece = fp_read_cursor(&rest, FP_MIN(rest.left, PIECE_SIZE), 1);
		unpacked->items = fp_array_reserve(unpacked->items, &unpacked->capacity, used + PIECE_SIZE, 1);
		got = decompress(&decompressor, &piece, unpacked->items + used, PIECE_SIZE);
		unpacked->count += got;
	}
	*is_whole = !decompressor.damage && !decompressor.is_inside;
	return NULL;
}

static void set_facts(const struct tables *tables)
{
	time_t seconds = (time_t)(tables->numbers[PROFILE_TIME] / 1000000000);
	struct tm parts;
	char text[64];
	if (seconds && gmtime_r(&seconds, &parts) && strftime(text, sizeof(text), "%Y-%m-%dT%H:%M:%SZ", &parts))
		fp_set_fact(tables->sink, "time", text);
	fp_set_fact(tables->sink, "command", tables->program);
}

static struct fp_error *read_profile(struct fp_sink *sink, struct fp_file *file)
{
	FP_AUTO_FREE byte_list unpacked = {0};
	FP_AUTO(tables_deinit) struct tables tables = {sink};
	struct fp_bytes contents;
	bool is_whole = true;
	FP_TRY(fp_file_contents(file, &contents));
	FP_TRY(unpack(contents, &unpacked, &is_whole));
	struct fp_cursor profile =
		fp_cursor_over(unpacked.count ? (struct fp_bytes){unpacked.items, unpacked.count} : contents, false);
	is_whole &= tables_read(&tables, profile);
	if (!tables.strings.count)
		return fp_error_new(
			"pprof's profile is cut short or damaged before its table of strings, so nothing in it has a name");
	if (!tables.sample_types.count || tables.sample_types.count > MOST_SAMPLE_TYPES)
		return fp_error_new("pprof's profile has %zu sample types; expected from 1 to %d", tables.sample_types.count,
							MOST_SAMPLE_TYPES);
	fp_begin_run(sink, fp_file_path(file));
	set_facts(&tables);
	report_samples(&tables, profile);
	if (!is_whole)
		fp_count_loss(sink, FP_INFO(fp_loss, .kind = "truncated", .severity = FP_INCOMPLETE,
									.what = "pprof's profile is cut short or damaged; the rest was read",
									.fix = "copy the file again"));
	return NULL;
}

static struct fp_error *import_file(struct fp_sink *sink, struct fp_file *file, void *context)
{
	(void)context;
	return fp_error_wrap(read_profile(sink, file), "%s", fp_file_path(file));
}

static struct fp_error *import(struct fp_sink *sink, struct fp_input *input)
{
	return import_by_file(sink, input, import_file, NULL);
}

const struct fp_importer pprof_importer = {
	.size = sizeof(struct fp_importer),
	.abi = FP_IMPORTER_ABI,
	.name = "pprof",
	.summary = "pprof's profiles of CPU, heap or anything else, with their labels",
	.bid = bid,
	.import = import,
	.decompresses = true,
};
