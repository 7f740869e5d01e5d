// Sources of names: ELF symbol tables, PLTs and DWARF; and as text, kallsyms and a JIT's map.
#include "fuzz.h"

#include "symbols/module_files.h"

#define ADDRESSES_PER_SEGMENT 96

void fuzz_elf(struct fp_bytes input)
{
	FP_AUTO(image_destroy) struct image *image = FP_NEW(struct image);
	fp_error_free(
		elf_file_open(&(struct blob){.path = file_holding(input), .size = input.size}, "input", &image->binary));
	if (!image->binary)
		return;
	FP_AUTO_FREE char *path = NULL, *id = NULL;
	elf_file_supplement(image->binary, &path, &id);
	image->mini_debug = elf_file_mini_debug(image->binary);

	FP_AUTO(naming_deinit) struct naming naming = {0}, sources = {0};
	const struct segment code =
		image->binary->segments.count ? image->binary->segments.items[0] : (struct segment){.size = 256};
	for (uint64_t i = 0, step = code.size / ADDRESSES_PER_SEGMENT + 1; i < ADDRESSES_PER_SEGMENT; i++)
		if (code.address + i * step >= code.address)
			FP_PUSH(&naming.addresses, (struct named_address){.address = code.address + i * step});
	image_name_addresses(image, &naming);
	FP_EACH (address, &naming.addresses)
		REQUIRE(!address->count || address->first + address->count <= naming.frames.count);
	if (image->binary->dwarf)
		dwarf_list_sources(image->binary->dwarf, &sources);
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
	symtab_add_perf_map(&jit, input);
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
