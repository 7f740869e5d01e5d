// DHAT's JSON: a run for each file, with the load map from the logs beside it.
#include "common/by_folder.h"
#include "common/console_line.h"
#include "common/valgrind_profiles.h"
#include "dhat/program_points.h"

#define FILE_VERSION 2

static bool is_output(struct fp_file *file)
{
	struct fp_bytes text = fp_file_text(file);
	return fp_bytes_contain(text, "\"dhatFileVersion\"") && fp_bytes_contain(text, "\"bklt\"");
}

// Returns the text from the line that opens the object, without what a console has added to each line.
static struct fp_bytes clean_text(struct fp_bytes contents)
{
	uint8_t *text = fp_alloc(contents.size + 1, 1), *end = text;
	for (struct fp_cursor lines = fp_cursor_over(contents, false), line; fp_read_line(&lines, &line);) {
		line = console_line(line);
		struct fp_bytes rest = fp_rest(&line);
		if (end > text || fp_bytes_equal(rest, "{") || fp_bytes_start_with(rest, "{\""))
			end = mempcpy(end, rest.data, rest.size);
		if (end > text)
			*end++ = '\n';
	}
	return (struct fp_bytes){text, (size_t)(end - text)};
}

// Valgrind copies the bytes of names and paths as they are, but JSON must be UTF-8.
static void replace_non_ascii(uint8_t *text, size_t size)
{
	for (size_t i = 0; i < size; i++)
		text[i] = text[i] < 0x80 ? text[i] : '?';
}

static struct fp_error *parse(struct fp_file *file, json_t **profile)
{
	struct fp_bytes contents;
	json_error_t problem;
	FP_TRY(fp_file_contents(file, &contents));
	contents = clean_text(contents);
	FP_AUTO_FREE uint8_t *text = (uint8_t *)contents.data;
	*profile = json_loadb((char *)text, contents.size, JSON_DISABLE_EOF_CHECK, &problem);
	if (!*profile && json_error_code(&problem) == json_error_invalid_utf8) {
		replace_non_ascii(text, contents.size);
		*profile = json_loadb((char *)text, contents.size, JSON_DISABLE_EOF_CHECK, &problem);
	}
	if (!*profile)
		return fp_error_new("DHAT's JSON is cut short or damaged in its line %d (%s). Its stacks come last, so no part "
							"of it can be used",
							problem.line, problem.text);
	json_int_t version = json_integer_value(json_object_get(*profile, "dhatFileVersion"));
	const char *mode = json_string_value(json_object_get(*profile, "mode"));
	if (!version)
		return fp_error_new(
			"DHAT's JSON has no whole number as its dhatFileVersion, so another program has rewritten it");
	if (version != FILE_VERSION)
		return fp_error_new("DHAT wrote it in format %lld; this fieldprof reads format %d", version, FILE_VERSION);
	if (!mode || !(strstr(mode, "heap") || strstr(mode, "ad-hoc") || strcmp(mode, "copy") == 0))
		return fp_error_new("DHAT's mode is '%s'; expected heap, copy or ad-hoc", mode ? mode : "");
	if (!json_is_array(json_object_get(*profile, "pps")) || !json_is_array(json_object_get(*profile, "ftbl")))
		return fp_error_new("DHAT's JSON lacks its list of program points or of frames");
	return NULL;
}

static struct fp_error *read_output(struct fp_sink *sink, struct fp_file *file, const struct load_map *map,
									int32_t *pid)
{
	json_auto_t *profile = NULL;
	FP_TRY(fp_error_wrap(parse(file, &profile), "%s", fp_file_path(file)));
	json_int_t number = json_integer_value(json_object_get(profile, "pid"));
	*pid = number > 0 && number <= INT32_MAX ? (int32_t)number : 0;
	fp_begin_run(sink, fp_file_path(file));
	fp_set_fact(sink, "arch", map->arch);
	fp_set_fact(sink, "tool_version", map->version);
	report_program_points(sink, profile, map, *pid);
	return NULL;
}

static const struct valgrind_profiler dhat = {"DHAT", "DHAT, a dynamic heap analysis tool", is_output, read_output};

static int bid(struct fp_file *file)
{
	return bid_on_valgrind_profile(&dhat, file);
}

static struct fp_error *import_folder(struct fp_sink *sink, struct fp_file **files, size_t count)
{
	return import_valgrind_profiles(&dhat, sink, files, count);
}

static struct fp_error *import(struct fp_sink *sink, struct fp_input *input)
{
	return import_by_folder(sink, input, import_folder);
}

const struct fp_importer dhat_importer = {
	.size = sizeof(struct fp_importer),
	.abi = FP_IMPORTER_ABI,
	.name = "dhat",
	.summary = "heap profiles from Valgrind's DHAT",
	.bid = bid,
	.import = import,
};
