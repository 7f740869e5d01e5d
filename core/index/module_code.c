// Searches for a module's binary in the inputs of an index, and then in the search paths.
#include "index/module_code.h"

#include "bundle/container.h"
#include "index/bundles.h"
#include "index/import.h"

#include <elf.h>

struct code_finder {
	struct writer *writer;
	const char *input;
	struct container *container; // or NULL
};

struct fp_error *code_finder_create(struct db *db, const struct index_options *options, const char *input,
									struct code_finder **finder)
{
	struct writer *writer;
	FP_TRY(writer_create(db, options, &writer));
	*finder = FP_NEW(struct code_finder);
	**finder = (struct code_finder){writer, input};
	return NULL;
}

void code_finder_destroy(struct code_finder **finder)
{
	if (!*finder)
		return;
	writer_destroy(&(*finder)->writer);
	container_close(&(*finder)->container);
	free(FP_MOVE(*finder));
}

// Without a build ID, a file must at least be laid out and linked as the one that gave the names.
static bool is_as_before(const struct module_identity *identity, const struct elf_file *binary)
{
	FP_AUTO_FREE char *before = segments_format(&identity->segments);
	FP_AUTO_FREE char *now = segments_format(&binary->segments);
	return identity->build_id || identity->binary_build_id ||
		   (text_equal(before, now) && identity->debuglink_crc == binary->facts.debuglink_crc);
}

static void search(struct search_paths *paths, struct stored_module *module)
{
	struct module_identity identity = module->identity;
	identity.debuglink = NULL;
	identity.binary_verified = false;
	module->files = find_module_files(paths, &identity);
	if (!module->files->binary || !is_as_before(&module->identity, module->files->binary))
		module_files_destroy(&module->files);
}

static void search_with_bundle(struct search_paths *paths, struct stored_module *module, const char *path)
{
	FP_AUTO(container_close) struct container *container = NULL;
	fp_error_free(container_open(path, mode_for_input(path), &container));
	if (!container)
		return;
	add_input_files(paths, container);
	search(paths, module);
	search_paths_forget_input(paths);
}

struct module_files *code_finder_files(struct code_finder *finder, uint32_t id)
{
	struct writer *writer = finder->writer;
	struct stored_module *module = writer_module_at(writer, id);
	// Inputs whose stacks went through the module are the likeliest to hold it.
	FOR_EACH_ROW (row, writer->db,
				  "SELECT id FROM bundle ORDER BY id IN (SELECT bundle_id FROM unwinding WHERE module_id = ?) DESC",
				  db_int(id)) {
		FP_AUTO_FREE char *path = module->files ? NULL : bundle_find(writer->db, row_int(row, 0), finder->input, NULL);
		if (path)
			search_with_bundle(writer->paths, module, path);
	}
	if (!module->files)
		search(writer->paths, module);
	return module->files;
}

struct fp_error *code_finder_open_bundle(struct code_finder *finder, int64_t bundle)
{
	FP_AUTO_FREE char *path = bundle_find(finder->writer->db, bundle, finder->input, NULL);
	if (!path || finder->container)
		return NULL;
	FP_TRY(container_open(path, CONTAINER_STREAM, &finder->container));
	add_input_files(finder->writer->paths, finder->container);
	return NULL;
}

struct module_files *code_finder_search(struct code_finder *finder, const struct module_identity *identity)
{
	return find_module_files(finder->writer->paths, identity);
}
