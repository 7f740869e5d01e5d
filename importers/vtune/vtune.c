// The VTune importer: reads reports, and says how to get one from a result directory.
#include "columns.h"
#include "common/by_file.h"
#include "report.h"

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

// The perf importer takes that by its content.
static bool holds_perf_recording(const struct fp_input *input, const char *folder)
{
	for (size_t i = 0; i < fp_input_count(input); i++) {
		struct fp_file *file = fp_input_file(input, i);
		if (fp_bytes_start_with(fp_bytes_of(fp_file_path(file)), folder) &&
			fp_bytes_start_with(fp_file_head(file), "PERFILE2"))
			return true;
	}
	return false;
}

// Reports are often exported next to their result.
static size_t count_reports(const struct fp_input *input)
{
	size_t count = 0;
	for (size_t i = 0; i < fp_input_count(input); i++)
		count += fp_input_won(input, fp_input_file(input, i)) && !marks_result(fp_input_file(input, i));
	return count;
}

static struct fp_error *check_result(const struct fp_input *input, const char *path)
{
	const char *name = basename(path);
	FP_AUTO_FREE char *folder = fp_strndup(path, (size_t)(name - path));
	FP_AUTO_FREE char *stem = fp_strndup(name, (size_t)(strrchr(name, '.') - name));
	if (holds_perf_recording(input, folder) || count_reports(input))
		return NULL;
	return fp_error_new(
		"a VTune result, whose samples only VTune can read; give fieldprof the output of " REPORT_COMMAND,
		*folder ? folder : stem);
}

static struct fp_error *import_result_or_report(struct fp_sink *sink, const struct fp_input *input,
												struct fp_file *file)
{
	if (marks_result(file))
		return check_result(input, fp_file_path(file));
	if (is_utf16_report(fp_file_head(file)))
		return fp_error_new("a VTune report in UTF-16; save it as UTF-8, or export it with -report-output FILE");
	FP_TRY(import_report(sink, file));
	if (count_reports(input) > 1)
		fp_count_loss(
			sink,
			FP_INFO(fp_loss, .kind = "several-reports", .severity = FP_LOSS, .count = 1,
					.what = "VTune reports are added up: if they are of one result, its cost counts more than once",
					.fix = "name one report"));
	return NULL;
}

static struct fp_error *import_file(struct fp_sink *sink, struct fp_input *input, struct fp_file *file)
{
	return fp_error_wrap(import_result_or_report(sink, input, file), "%s", fp_file_path(file));
}

static struct fp_error *vtune_import(struct fp_sink *sink, struct fp_input *input)
{
	return import_by_file(sink, input, import_file);
}

const struct fp_importer vtune_importer = {
	.size = sizeof(struct fp_importer),
	.abi = FP_IMPORTER_ABI,
	.name = "vtune",
	.summary = "Intel VTune's hotspots and top-down reports: CSV, text, or copied from the GUI",
	.bid = vtune_bid,
	.import = vtune_import,
};
