// Lets importers offer a binary, and look at the code and symbols of a module's files.
#include "base/io/files.h"
#include "base/machine.h"
#include "index/sink/modules.h"
#include "index/sink/runs.h"

#include <unistd.h>

#define PAGE 4096

void fp_add_binary(struct fp_sink *sink, const char *name, struct fp_bytes contents)
{
	int *scratch = &sink->modules->binaries;
	// Without the scratch file the module merely lacks its binary, which reports say.
	struct fp_error *error = *scratch < 0 ? open_scratch(scratch) : NULL;
	off_t end = error ? 0 : lseek(*scratch, 0, SEEK_END);
	struct blob blob = {.fd = *scratch, .offset = ((uint64_t)end + PAGE - 1) / PAGE * PAGE, .size = contents.size};
	if (!error && lseek(*scratch, (off_t)blob.offset, SEEK_SET) >= 0)
		error = write_all(*scratch, contents.data, contents.size);
	if (!error)
		search_paths_add_input_file(sink->paths, name, name, &blob, contents, 0, ORIGIN_STORE);
	fp_error_free(error);
}

static struct module_files *files_of(struct fp_sink *sink, fp_module module)
{
	return SINK_ID(&sink->modules->all, module) ? sink_module_files(sink, module) : NULL;
}

struct fp_bytes fp_module_code(struct fp_sink *sink, fp_module module, uint64_t offset)
{
	const struct module_files *files = files_of(sink, module);
	uint64_t address;
	if (!files || !files->binary || !module_address(files, FP_AT_FILE_OFFSET, offset, &address))
		return fp_bytes_of("");
	struct fp_cursor code = elf_file_loaded_bytes(files->binary, address);
	return fp_rest(&code);
}

static enum fp_answer run_test(const struct candidate *candidate, fp_build_test *test, const void *context)
{
	FP_AUTO(elf_file_close) struct elf_file *file = NULL;
	fp_error_free(candidate_open(candidate, &file));
	return file && file->segments.count
			   ? test(context, file->mapping.bytes, file->segments.items[0].offset / PAGE * PAGE)
			   : FP_NO;
}

fp_module fp_add_tested_module(struct fp_sink *sink, const char *name, fp_build_test *test, const void *context)
{
	FP_AUTO_FREE candidate_list candidates = {0};
	FP_AUTO(fp_strings_deinit) struct fp_strings passed = {0};
	enum fp_arch arch = fp_arch_named(facts_get(&sink_run_at(sink, sink_run(sink))->facts, "arch"));
	const char *proven = NULL;
	bool has_binary = false;
	search_paths_find_name(sink->paths, name, name, &candidates);
	search_paths_find_bare_name(sink->paths, name, &candidates);
	FP_EACH (slot, &candidates) {
		const struct elf_facts *facts = &(*slot)->facts;
		if (!(facts->content & ELF_HAS_CODE) || !arch_runs(arch, facts->arch))
			continue;
		has_binary = true;
		enum fp_answer answer = run_test(*slot, test, context);
		if (answer != FP_NO)
			fp_strings_id(&passed, facts->build_id ? facts->build_id : "");
		proven = !proven && answer == FP_YES ? facts->build_id : proven;
	}
	if (has_binary && !passed.texts.count)
		return 0;
	const char *only = passed.texts.count == 1 && *passed.texts.items[0] ? passed.texts.items[0] : NULL;
	return sink_add_module(sink, FP_INFO(fp_module_info, .kind = FP_MODULE_FILE, .path = name),
						   sink_text(sink, proven ? proven : only));
}

bool fp_find_variable(struct fp_sink *sink, fp_module module, const char *name, uint64_t *distance)
{
	const struct module_files *files = files_of(sink, module);
	const struct elf_file *places[] = {files ? files->binary : NULL, files ? files->debug : NULL};
	for (size_t i = 0; i < FP_COUNT(places); i++)
		if (places[i] && places[i]->loads.count && elf_symbol_value(places[i], name, distance)) {
			*distance -= places[i]->loads.items[0].address / PAGE * PAGE;
			return true;
		}
	return false;
}

enum fp_answer fp_find_kernel_function(struct fp_sink *sink, fp_module module, const char *name, uint64_t size,
									   uint64_t *offset)
{
	struct module_files *files = files_of(sink, module);
	return files && is_kernel_kind(files->kind) ? module_find_kernel_function(files, name, size, offset) : FP_NOT_KNOWN;
}
