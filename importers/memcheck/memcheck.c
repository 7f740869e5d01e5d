#include "common/by_folder.h"
// Memcheck's XML and text logs, and the XML of Helgrind and DRD. The files of one folder make one run if a log among
// them has a load map; without one, each file's addresses stand alone, and so does the file.
#include "memcheck/run.h"

static bool is_xml(struct fp_file *file)
{
	return fp_bytes_contain(text_head(file), "<valgrindoutput>");
}

static int bid(struct fp_file *file)
{
	static const char *const other_tools[] = {"Massif, a ",   "Callgrind, a ", "Cachegrind, a ", "DHAT, a ",
											  "Helgrind, a ", "drd, a ",       "Lackey, an ",    "Nulgrind, the "};
	static const char *const signs[] = {"Memcheck, a memory error detector", " at 0x",
										"Valgrind options:", "HEAP SUMMARY:", "ERROR SUMMARY:"};
	struct fp_bytes head = text_head(file);
	if (is_xml(file))
		return 90;
	if (fp_bytes_contain(head, "valgrind:  Fatal error at startup"))
		return 40;
	for (size_t i = 0; i < FP_COUNT(other_tools); i++)
		if (fp_bytes_contain(head, other_tools[i]))
			return 0;
	for (size_t i = 0; i < FP_COUNT(signs); i++)
		if (fp_bytes_contain(head, signs[i]))
			return is_valgrind_log(file) ? 40 : 0;
	return 0;
}

static struct fp_error *import_run(struct fp_sink *sink, struct fp_file **files, size_t count)
{
	struct fp_file *first_xml = NULL, *companion = NULL;
	for (size_t i = 0; i < count; i++) {
		if (!first_xml && is_xml(files[i]))
			first_xml = files[i];
		else if (!is_xml(files[i]) && log_goes_with_xml(files[i]))
			companion = files[i];
	}
	FP_AUTO(memcheck_deinit) struct memcheck_run run;
	memcheck_init(&run, sink, fp_file_path(first_xml ? first_xml : files[0]));
	struct fp_error *error = NULL;
	for (size_t i = 0; i < count && !error; i++)
		error = is_xml(files[i]) ? NULL : read_memcheck_log(&run, files[i]);
	for (size_t i = 0; i < count && !error; i++)
		error = is_xml(files[i]) ? read_memcheck_xml(&run, files[i]) : NULL;
	if (companion && !first_xml)
		memcheck_count_loss(&run,
							(struct fp_loss){.kind = "missing-xml",
											 .severity = FP_INCOMPLETE,
											 .what = "%s is only the log of a run whose findings went to an XML file",
											 .fix = "give the folder that holds both"},
							fp_file_path(companion));
	memcheck_finish(&run);
	return error;
}

static struct fp_error *import_folder(struct fp_sink *sink, struct fp_input *input, size_t first, bool *is_done)
{
	FP_AUTO_ARRAY(struct fp_file *) files = {0};
	const char *folder = fp_file_path(fp_input_file(input, first));
	size_t length = folder_length(folder);
	bool belong_together = false;
	for (size_t i = first; i < fp_input_count(input); i++) {
		struct fp_file *file = fp_input_file(input, i);
		const char *path = fp_file_path(file);
		if (!fp_input_won(input, file) || folder_length(path) != length || strncmp(path, folder, length) != 0)
			continue;
		is_done[i] = true;
		FP_PUSH(&files, file);
		belong_together |= !is_xml(file) && (log_goes_with_xml(file) || fp_bytes_contain(text_head(file), " avma 0x"));
	}
	if (belong_together)
		return import_run(sink, files.items, files.count);
	FP_EACH (file, &files)
		FP_TRY(import_run(sink, file, 1));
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
};
