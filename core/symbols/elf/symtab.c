// Builds and searches sorted tables of function symbols.
#include "symbols/elf/symtab.h"

uint32_t symbol_preference(struct fp_bytes name, bool has_size, bool is_global, bool is_weak)
{
	uint32_t underscores = 0;
	while (underscores < name.size && underscores < 15 && name.data[underscores] == '_')
		underscores++;
	// A weak alias is usually the public name (`write` for `__write`), so underscores count for more than binding.
	return (uint32_t)has_size << 20 | (uint32_t)(is_global || is_weak) << 19 | (15 - underscores) << 14 |
		   (uint32_t)!is_weak << 13 | (uint32_t)FP_MIN(name.size, 4095);
}

typedef void symbol_visitor(void *context, const GElf_Sym *symbol, const char *name);

static void each_elf_symbol(const struct elf_file *file, symbol_visitor *visit, void *context)
{
	GElf_Shdr header;
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, &header);) {
		Elf_Data *data =
			header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM ? elf_getdata(section, NULL) : NULL;
		GElf_Sym symbol;
		for (int i = 1; data && gelf_getsym(data, i, &symbol); i++) {
			const char *name =
				symbol.st_shndx == SHN_UNDEF ? NULL : elf_strptr(file->elf, header.sh_link, symbol.st_name);
			if (name && *name)
				visit(context, &symbol, name);
		}
	}
}

struct elf_reading {
	symtab *table;
	const struct elf_file *file;
	// 64-bit PowerPC, ABI 1: function symbols point at descriptors in .opd.
	struct fp_bytes descriptors;
	uint64_t descriptors_address;
	size_t text_section; // of a relocatable file
};

static bool is_label(const char *name)
{
	return name[0] == '$' || (name[0] == '.' && name[1] == 'L');
}

static void add_elf_symbol(void *context, const GElf_Sym *entry, const char *name)
{
	const struct elf_reading *reading = context;
	const struct elf_file *file = reading->file;
	int type = GELF_ST_TYPE(entry->st_info), binding = GELF_ST_BIND(entry->st_info);
	bool is_function = type == STT_FUNC || type == STT_GNU_IFUNC;
	GElf_Shdr section;
	if ((!is_function && (type != STT_NOTYPE || is_label(name))) || entry->st_shndx >= SHN_LORESERVE ||
		!gelf_getshdr(elf_getscn(file->elf, entry->st_shndx), &section))
		return;
	if ((file->facts.content & ELF_IS_RELOCATABLE) && entry->st_shndx != reading->text_section)
		return;

	struct symbol symbol = {.address = entry->st_value, .size = entry->st_size, .name = name};
	if (symbol.address - reading->descriptors_address < reading->descriptors.size) {
		struct fp_cursor descriptor = fp_cursor_over(reading->descriptors, elf_file_is_big_endian(file));
		fp_skip(&descriptor, symbol.address - reading->descriptors_address);
		symbol.address = fp_read_u64(&descriptor);
	} else if (!(section.sh_flags & SHF_EXECINSTR)) {
		return;
	}
	if (is_function && file->facts.arch == FP_ARCH_ARM)
		symbol.address &= ~1ULL;
	// Only a whole symbol table shows where a function without a size ends: .dynsym leaves out its neighbours.
	if (!symbol.size && is_function && (file->facts.content & ELF_HAS_SYMTAB) &&
		symbol.address - section.sh_addr < section.sh_size)
		symbol.reach = section.sh_addr + section.sh_size - symbol.address;
	if (!symbol.size && !symbol.reach)
		return;
	symbol.name_length = (uint32_t)strcspn(name, "@");
	symbol.preference = symbol_preference((struct fp_bytes){(const uint8_t *)name, symbol.name_length},
										  symbol.size != 0, binding == STB_GLOBAL, binding == STB_WEAK);
	FP_PUSH(reading->table, symbol);
}

void symtab_add_elf(symtab *table, const struct elf_file *file, const struct elf_file *binary)
{
	struct elf_reading reading = {.table = table, .file = file};
	GElf_Shdr header;
	if (binary && file->facts.arch == FP_ARCH_PPC64 && elf_file_section(binary, ".opd", &header)) {
		reading.descriptors = elf_file_section_bytes(binary, ".opd");
		reading.descriptors_address = header.sh_addr;
	}
	size_t names = 0;
	elf_getshdrstrndx(file->elf, &names);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(file->elf, section)) && gelf_getshdr(section, &header);) {
		const char *name = elf_strptr(file->elf, names, header.sh_name);
		if (name && strcmp(name, ".text") == 0)
			reading.text_section = elf_ndxscn(section);
	}
	each_elf_symbol(file, add_elf_symbol, &reading);
}

struct search {
	const char *name;
	uint64_t value;
	bool is_found;
};

static void match_symbol(void *context, const GElf_Sym *symbol, const char *name)
{
	struct search *search = context;
	if (!search->is_found && strcmp(name, search->name) == 0) {
		search->value = symbol->st_value;
		search->is_found = true;
	}
}

bool elf_symbol_value(const struct elf_file *file, const char *name, uint64_t *value)
{
	struct search search = {.name = name};
	each_elf_symbol(file, match_symbol, &search);
	*value = search.value;
	return search.is_found;
}

static int compare_symbols(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;
	if (a->address != b->address)
		return FP_COMPARE(a->address, b->address);
	if (a->preference != b->preference)
		return FP_COMPARE(b->preference, a->preference);
	return memcmp(a->name, b->name, FP_MIN(a->name_length, b->name_length));
}

static bool covers(const struct symbol *symbol, uint64_t address)
{
	return address - symbol->address < symbol->size;
}

// Returns the last of the first `count` symbols that covers `address`, as its index + 1.
static uint32_t covering(const symtab *table, size_t count, uint64_t address)
{
	uint32_t at = (uint32_t)count;
	while (at && !covers(&table->items[at - 1], address))
		at = table->items[at - 1].enclosing;
	return at;
}

void symtab_sort(symtab *table)
{
	bool is_sorted = true;
	for (size_t i = 1; i < table->count && is_sorted; i++)
		is_sorted = table->items[i - 1].address <= table->items[i].address;
	if (!is_sorted)
		FP_SORT(table, compare_symbols);
	size_t kept = 0;
	for (size_t i = 0; i < table->count; i++) {
		if (!kept || table->items[kept - 1].address != table->items[i].address)
			table->items[kept++] = table->items[i];
		else if (compare_symbols(&table->items[i], &table->items[kept - 1]) < 0)
			table->items[kept - 1] = table->items[i];
	}
	table->count = kept;
	for (size_t i = 0; i < kept; i++) {
		struct symbol *symbol = &table->items[i];
		symbol->enclosing = covering(table, i, symbol->address);
		if (!symbol->size && !symbol->enclosing)
			symbol->size = i + 1 < kept ? FP_MIN(symbol->reach, symbol[1].address - symbol->address) : symbol->reach;
	}
}

const struct symbol *symtab_find(const symtab *table, uint64_t address)
{
	uint32_t at = covering(table, FP_UPPER_BOUND(table, address, address), address);
	return at ? &table->items[at - 1] : NULL;
}
