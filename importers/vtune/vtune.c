// The VTune importer: reads reports, and says how to get one from a result directory.
#include "columns.h"
#include "common/by_file.h"
#include "report.h"

#include <fieldprof/map.h>

// Each result directory has one such file, such as r000hs/r000hs.vtune.
static bool marks_result(const struct fp_file *file)
{
	const char *suffix = strrchr(fp_file_path(file), '.');
	return suffix && (strcmp(suffix, ".vtune") == 0 || strcmp(suffix, ".amplxe") == 0);
}

// What PowerShell's `>` makes of a report.
static bool is_utf16_report(struct fp_bytes head)
{
	static const char title[] = "C\0P\0U\0 \0T\0i\0m\0e";
	return (fp_bytes_start_with(head, "\xff\xfe") || fp_bytes_start_with(head, "\xfe\xff")) &&
		   memmem(head.data, head.size, title, sizeof(title) - 1);
}

static int vtune_bid(struct fp_file *file)
{
	struct fp_bytes head = fp_file_head(file);
	if (marks_result(file) || is_utf16_report(head))
		return 40;
	if (!head.size || memchr(head.data, 0, FP_MIN(head.size, 256)))
		return 0;
	FP_AUTO(table_deinit) struct table table;
	return table_open(head, is_measure_title, &table) ? 60 : 0;
}

struct survey {
	size_t reports; // often exported next to their result
	// The perf importer takes a recording by its content.
	struct fp_strings folders_with_recordings;
};

static void survey_input(struct fp_input *input, struct survey *survey)
{
	bool has_result = false;
	for (size_t i = 0; i < fp_input_count(input); i++) {
		const struct fp_file *file = fp_input_file(input, i);
		has_result |= marks_result(file);
		FP_AUTO_FREE char *folder =
			fp_strndup(fp_file_path(file), (size_t)(basename(fp_file_path(file)) - fp_file_path(file)));
		if (marks_result(file))
			fp_input_claim_folder(input, folder);
		survey->reports += fp_input_won(input, file) && !marks_result(file);
	}
	for (size_t i = 0; has_result && i < fp_input_count(input); i++) {
		struct fp_file *file = fp_input_file(input, i);
		const char *path = fp_file_path(file);
		if (!fp_bytes_start_with(fp_file_head(file), "PERFILE2"))
			continue;
		for (size_t length = 0; path[length]; length++)
			if (!length || path[length - 1] == '/')
				fp_strings_add(&survey->folders_with_recordings, path, length);
	}
}

static struct fp_error *check_result(const struct survey *survey, const char *path)
{
	const char *name = basename(path);
	FP_AUTO_FREE char *folder = fp_strndup(path, (size_t)(name - path));
	FP_AUTO_FREE char *stem = fp_strndup(name, (size_t)(strrchr(name, '.') - name));
	if (survey->reports || fp_strings_find(&survey->folders_with_recordings, folder))
		return NULL;
	return fp_error_new(
		"a VTune result, whose samples only VTune can read; give fieldprof the output of " REPORT_COMMAND,
		*folder ? folder : stem);
}

static struct fp_error *import_result_or_report(struct fp_sink *sink, struct fp_file *file, const struct survey *survey)
{
	if (marks_result(file))
		return check_result(survey, fp_file_path(file));
	if (is_utf16_report(fp_file_head(file)))
		return fp_error_new("a VTune report in UTF-16; save it as UTF-8, or export it with -report-output FILE");
	FP_TRY(import_report(sink, file));
	if (survey->reports > 1)
		fp_count_loss(
			sink,
			FP_INFO(fp_loss, .kind = "several-reports", .severity = FP_LOSS, .count = 1,
					.what = "VTune reports are added up: if they are of one result, its cost counts more than once",
					.fix = "name one report"));
	return NULL;
}

static struct fp_error *import_file(struct fp_sink *sink, struct fp_file *file, void *survey)
{
	return fp_error_wrap(import_result_or_report(sink, file, survey), "%s", fp_file_path(file));
}

static struct fp_error *vtune_import(struct fp_sink *sink, struct fp_input *input)
{
	struct survey survey = {0};
	survey_input(input, &survey);
	struct fp_error *error = import_by_file(sink, input, import_file, &survey);
	fp_strings_deinit(&survey.folders_with_recordings);
	return error;
}

const struct fp_importer vtune_importer = {
	.size = sizeof(struct fp_importer),
	.abi = FP_IMPORTER_ABI,
	.name = "vtune",
	.summary = "Intel VTune's hotspots and top-down reports: CSV, text, or copied from the GUI",
	.bid = vtune_bid,
	.import = vtune_import,
};
