// Sources of names: ELF symbol tables, PLTs and DWARF; and as text, kallsyms and a JIT's map.
#include "fuzz.h"

#include "symbols/elf/jit_map.h"
#include "symbols/module_files.h"

#define ADDRESSES_PER_SEGMENT 96

void fuzz_elf(struct fp_bytes input)
{
	FP_AUTO(module_files_destroy) struct module_files *files = FP_NEW(struct module_files);
	fp_error_free(elf_file_open(&(struct blob){.path = file_kind(input), .size = input.size}, "input", &files->binary));
	if (!files->binary)
		return;
	FP_AUTO_FREE char *path = NULL, *id = NULL;
	elf_file_supplement(files->binary, &path, &id);
	files->mini_debug = elf_file_mini_debug(files->binary);
	files->go_table = go_table_open(files->binary);

	FP_AUTO(symbolization_deinit) struct symbolization symbolization = {0}, sources = {0};
	const struct segment code =
		files->binary->segments.count ? files->binary->segments.items[0] : (struct segment){.size = 256};
	for (uint64_t i = 0, step = code.size / ADDRESSES_PER_SEGMENT + 1; i < ADDRESSES_PER_SEGMENT; i++)
		if (code.address + i * step >= code.address)
			FP_PUSH(&symbolization.addresses, (struct named_address){.address = code.address + i * step});
	module_symbolize(files, &symbolization);
	FP_EACH (address, &symbolization.addresses) {
		struct go_frame frame;
		const struct symbol *range = module_unwind_range_at(files, address->address);
		REQUIRE(!address->count || address->first + address->count <= symbolization.frames.count);
		REQUIRE(!range || address->address - range->address < range->size);
		REQUIRE(!files->go_table || !go_table_frame(files->go_table, address->address, &frame) || frame.size >= 0);
	}
	if (files->binary->dwarf)
		dwarf_list_sources(files->binary->dwarf, &sources);
}

static void require_only_covering_symbols(const symtab *table)
{
	FP_EACH (symbol, table) {
		uint64_t address = symbol->address + symbol->size;
		const struct symbol *found = symtab_find(table, address);
		REQUIRE(!found || address - found->address < found->size);
		REQUIRE(!symbol->size || symtab_find(table, symbol->address) == symbol);
	}
}

void fuzz_kallsyms(struct fp_bytes input)
{
	FP_AUTO_FREE symtab jit = {0};
	symtab_add_jit_map(&jit, input);
	symtab_sort(&jit);
	require_only_covering_symbols(&jit);

	FP_AUTO(kallsyms_release) struct kallsyms *kallsyms = NULL;
	fp_error_free(kallsyms_parse(memcpy(fp_alloc(input.size, 1), input.data, input.size), input.size, &kallsyms));
	if (!kallsyms)
		return;
	uint64_t address;
	kallsyms_address_of(kallsyms, "_stext", &address);
	FP_EACH (name, &kallsyms->module_names.texts) {
		FP_AUTO_FREE char *module = kernel_module_name(*name);
		kallsyms_table(kallsyms, module);
	}
	FP_EACH (table, &kallsyms->tables)
		require_only_covering_symbols(table);
}
