// Compares the files of two modules byte by byte. A build ID would not do: it survives damage, and the linker's hash
// leaves out the symbol table.
#include "symbols/same_build.h"

// Split DWARF is looked for beside each copy, so what is found may differ from path to path.
static bool can_share(const struct module_files *files)
{
	return files && files->kind == FP_MODULE_FILE && module_names_file(files) && !files->split.files.count;
}

uint32_t *place_of_build(struct fp_map *by_build, const struct module_files *files)
{
	if (!can_share(files))
		return NULL;
	const struct elf_file *file = module_names_file(files);
	uint32_t id = 0;
	for (const char *digit = file->facts.build_id; digit && *digit; digit++)
		id = id * 31 + (uint8_t)*digit;
	return fp_map_at(by_build, file->mapping.bytes.size, id);
}

static bool is_same_file(const struct elf_file *a, const struct elf_file *b)
{
	return a && b ? mapping_equals(&a->mapping, &b->mapping) : a == b;
}

bool is_same_build(const struct module_files *a, const struct module_files *b)
{
	return can_share(a) && can_share(b) && a->status == b->status && a->debug_bias == b->debug_bias &&
		   is_same_file(a->binary, b->binary) && is_same_file(a->debug, b->debug) &&
		   is_same_file(a->shared_debug, b->shared_debug);
}
