// Memcheck's XML and text logs, and the XML of Helgrind and DRD. The files of one folder make one run if a log among
// them has a load map; without one, each file's addresses stand alone, and so does the file.
#include "common/by_folder.h"
#include "memcheck/kinds.h"
#include "memcheck/run.h"
#include "memcheck/totals.h"

static bool is_xml(struct fp_file *file)
{
	return fp_bytes_contain(fp_file_text(file), "<valgrindoutput>");
}

// A console's capture may hold a log as well as XML.
static bool is_log(struct fp_file *file)
{
	return !is_xml(file) || log_goes_with_xml(file) || fp_bytes_contain(fp_file_text(file), "== " MEMCHECK_BANNER);
}

static int bid(struct fp_file *file)
{
	static const char *const signs[] = {MEMCHECK_BANNER, " at 0x",
										"Valgrind options:", "HEAP SUMMARY:", "ERROR SUMMARY:"};
	struct fp_bytes text = fp_file_text(file);
	if (is_xml(file))
		return fp_bytes_start_with(text, "<?xml") ? 90 : FP_BID_TENTATIVE;
	if (fp_bytes_contain(text, "valgrind:  Fatal error at startup"))
		return 40;
	for (size_t i = 0; i < FP_COUNT(signs); i++)
		if (fp_bytes_contain(text, signs[i]))
			return is_valgrind_log(file) && (i == 0 || !has_other_tools_banner(text)) ? 40 : 0;
	return 0;
}

static struct fp_error *import_run(struct fp_sink *sink, struct log_folder *folder, struct fp_file **files,
								   size_t count)
{
	struct fp_file *first_xml = NULL, *companion = NULL;
	for (size_t i = 0; i < count; i++) {
		if (!first_xml && is_xml(files[i]))
			first_xml = files[i];
		else if (!is_xml(files[i]) && log_goes_with_xml(files[i]))
			companion = files[i];
	}
	FP_AUTO(memcheck_deinit) struct memcheck_run run;
	memcheck_init(&run, sink, folder, fp_file_path(first_xml ? first_xml : files[0]));
	struct fp_error *error = NULL;
	for (size_t i = 0; i < count && !error; i++)
		error = is_log(files[i]) ? read_memcheck_log(&run, files[i]) : NULL;
	for (size_t i = 0; i < count && !error; i++)
		error = is_xml(files[i]) ? read_memcheck_xml(&run, files[i]) : NULL;
	if (companion && !first_xml)
		memcheck_count_loss(&run,
							(struct fp_loss){.kind = "missing-xml",
											 .severity = FP_INCOMPLETE,
											 .what = "%s is only the log of a run whose findings went to an XML file",
											 .fix = "give the folder that holds both"},
							fp_file_path(companion));
	totals_settle(&run);
	memcheck_finish(&run);
	return error;
}

static struct fp_error *import_folder(struct fp_sink *sink, struct fp_file **files, size_t count)
{
	FP_AUTO(log_folder_deinit) struct log_folder folder = {files, count};
	for (size_t i = 0; i < count; i++)
		if (is_log(files[i]) && (log_goes_with_xml(files[i]) || fp_bytes_contain(fp_file_text(files[i]), " avma 0x")))
			return import_run(sink, &folder, files, count);
	for (size_t i = 0; i < count; i++)
		FP_TRY(import_run(sink, &folder, &files[i], 1));
	return NULL;
}

static struct fp_error *import(struct fp_sink *sink, struct fp_input *input)
{
	return import_by_folder(sink, input, import_folder);
}

const struct fp_importer memcheck_importer = {
	.size = sizeof(struct fp_importer),
	.abi = FP_IMPORTER_ABI,
	.name = "memcheck",
	.summary = "errors and leaks from Valgrind's Memcheck (XML or text), Helgrind and DRD (XML)",
	.bid = bid,
	.import = import,
	.finding_kinds = valgrind_kinds,
	.describe_finding = describe_valgrind_finding,
	.runtime_modules = (const char *const[]){"vgpreload_*", NULL},
};
