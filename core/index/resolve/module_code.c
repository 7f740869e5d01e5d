#include "index/resolve/module_code.h"

#include "bundle/container.h"
#include "index/bundles.h"
#include "index/import.h"

#include <elf.h>

struct code_finder {
	struct writer *writer;
	const char *input;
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
	if (*finder)
		writer_destroy(&(*finder)->writer);
	free(FP_MOVE(*finder));
}

// Without a build ID, a file must at least be laid out and linked as the one that gave the names.
static bool is_as_before(const struct evidence *evidence, const struct elf_file *binary)
{
	FP_AUTO_FREE char *before = segments_format(&evidence->segments);
	FP_AUTO_FREE char *now = segments_format(&binary->segments);
	return evidence->build_id || evidence->binary_build_id ||
		   (text_equal(before, now) && evidence->debuglink_crc == binary->facts.debuglink_crc);
}

static void search(struct places *places, struct stored_module *module)
{
	struct evidence evidence = module->evidence;
	evidence.debuglink = NULL;
	evidence.binary_verified = false;
	module->image = find_image(places, &evidence);
	if (!module->image->binary || !is_as_before(&module->evidence, module->image->binary))
		image_destroy(&module->image);
}

static void search_with_bundle(struct places *places, struct stored_module *module, const char *path)
{
	FP_AUTO(container_close) struct container *container = NULL;
	fp_error_free(container_open(path, CONTAINER_STREAM, &container));
	if (!container)
		return;
	offer_files(places, container);
	search(places, module);
	places_forget_input(places);
}

struct image *code_finder_image(struct code_finder *finder, uint32_t id)
{
	struct writer *writer = finder->writer;
	struct stored_module *module = writer_module_at(writer, id);
	// Inputs whose stacks went through the module are the likeliest to hold it.
	FOR_EACH_ROW (row, writer->db,
				  "SELECT id FROM bundle ORDER BY id IN (SELECT bundle_id FROM unwinding WHERE module_id = ?) DESC",
				  db_int(id)) {
		FP_AUTO_FREE char *path = module->image ? NULL : bundle_find(writer->db, row_int(row, 0), finder->input, NULL);
		if (path)
			search_with_bundle(writer->places, module, path);
	}
	if (!module->image)
		search(writer->places, module);
	return module->image;
}
