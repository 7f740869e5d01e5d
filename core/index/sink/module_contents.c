// Lets importers offer a binary, and look at the code and symbols of a module's files.
#include "base/io/files.h"
#include "index/sink/modules.h"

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

struct fp_bytes fp_module_code(struct fp_sink *sink, fp_module module, enum fp_address_kind kind, uint64_t address)
{
	const struct module_files *files = files_of(sink, module);
	if (!files || !files->binary)
		return fp_bytes_of("");
	if (kind == FP_AT_MAP_OFFSET) {
		address += module_mapping_offset(files);
		kind = FP_AT_FILE_OFFSET;
	}
	if (!module_address(files, kind, address, &address))
		return fp_bytes_of("");
	struct fp_cursor code = elf_file_loaded_bytes(files->binary, address);
	return fp_rest(&code);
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

enum fp_answer fp_find_kernel_function(struct fp_sink *sink, fp_module module, const char *name, uint64_t size, uint64_t *offset)
{
	struct module_files *files = files_of(sink, module);
	return files && is_kernel_kind(files->kind) ? module_find_kernel_function(files, name, size, offset) : FP_NOT_KNOWN;
}
