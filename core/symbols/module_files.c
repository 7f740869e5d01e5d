// Translates and names addresses with the files that were chosen for a module.
#include "symbols/module_files.h"

#include "base/bounds.h"
#include "symbols/dwarf/dwarf_parallel.h"
#include "symbols/elf/jit_map.h"
#include "symbols/elf/plt.h"
#include "symbols/elf/unwind_ranges.h"

// x86 kernels pad each function with a symbol of its own, which the collector leaves out of kallsyms.
#define FUNCTION_PREFIX_SIZE 16
// A stripped _start has no symbol, and in ld.so it runs on into _dl_start_user.
#define ENTRY_CODE_SIZE 96

void module_files_destroy(struct module_files **slot)
{
	struct module_files *files = FP_MOVE(*slot);
	if (!files)
		return;
	elf_file_close(&files->binary);
	elf_file_close(&files->debug);
	elf_file_close(&files->shared_debug);
	elf_file_close(&files->mini_debug);
	FP_EACH (file, &files->split.files)
		elf_file_close(file);
	FP_ARRAY_FREE(&files->split.files);
	fp_map_deinit(&files->split.file_by_unit);
	mapping_deinit(&files->perf_map);
	kallsyms_release(&files->kallsyms);
	FP_ARRAY_FREE(&files->verdicts);
	FP_ARRAY_FREE(&files->segments);
	FP_ARRAY_FREE(&files->symbols);
	FP_ARRAY_FREE(&files->unwind_ranges);
	free(files->go_table);
	fp_strings_deinit(&files->strings);
	free(files);
}

const char *symbol_status_name(enum symbol_status status)
{
	static const char *const names[] = {"missing", "mismatch", "dynsym", "symtab", "debug"};
	return (size_t)status < FP_COUNT(names) ? names[status] : names[0];
}

void module_files_note(struct module_files *files, struct verdict verdict)
{
	verdict.file = fp_intern(&files->strings, verdict.file);
	verdict.why = fp_intern(&files->strings, verdict.why);
	FP_EACH (earlier, &files->verdicts)
		if (earlier->file == verdict.file) {
			if (verdict.is_used && !earlier->is_used)
				*earlier = verdict;
			return;
		}
	FP_PUSH(&files->verdicts, verdict);
}

struct elf_file *module_names_file(const struct module_files *files)
{
	return files->debug ? files->debug : files->binary;
}

bool module_address(const struct module_files *files, enum fp_address_kind kind, uint64_t address, uint64_t *own)
{
	*own = address;
	switch (kind) {
	case FP_AT_FILE_OFFSET:
		return segments_address(&files->segments, address, own);
	case FP_AT_ELF_ADDRESS:
	case FP_AT_KERNEL_OFFSET:
		return true;
	case FP_AT_RUN_TIME:
		return files->kind == FP_MODULE_JIT;
	default:
		return false;
	}
}

static const symtab *symbols_of(struct module_files *files)
{
	if (files->symbols_are_read)
		return &files->symbols;
	files->symbols_are_read = true;
	bool debug_has_all = files->debug && (files->debug->facts.content & ELF_HAS_SYMTAB);
	if (files->debug)
		symtab_add_elf(&files->symbols, files->debug, files->binary);
	FP_EACH (symbol, &files->symbols)
		symbol->address -= files->debug_bias;
	if (files->binary && !debug_has_all)
		symtab_add_elf(&files->symbols, files->binary, files->binary);
	if (files->mini_debug)
		symtab_add_elf(&files->symbols, files->mini_debug, files->binary);
	if (files->go_table && !(module_names_file(files)->facts.content & ELF_HAS_SYMTAB))
		go_table_add_functions(files->go_table, &files->symbols);
	symtab_add_jit_map(&files->symbols, files->perf_map.bytes);
	symtab_sort(&files->symbols);
	if (files->binary) {
		symtab_add_plt(&files->symbols, files->binary, &files->strings);
		symtab_sort(&files->symbols);
	}
	return &files->symbols;
}

const struct symbol *module_symbol_at(struct module_files *files, uint64_t elf_address)
{
	return symtab_find(symbols_of(files), elf_address);
}

// The size that a kernel prints reaches to its next symbol, so it includes padding. A module's last function reaches to
// the end of its page.
static enum fp_answer find_sized(const symtab *table, const char *name, uint64_t size, uint64_t *address)
{
	enum fp_answer answer = FP_NOT_KNOWN;
	size_t matches = 0;
	FP_EACH (symbol, table) {
		if (!fp_bytes_equal((struct fp_bytes){(const uint8_t *)symbol->name, symbol->name_length}, name))
			continue;
		bool is_last = symbol == FP_LAST(table);
		uint64_t extent = is_last ? size : symbol[1].address - symbol->address;
		answer = FP_NO;
		if (extent == size || extent == size + FUNCTION_PREFIX_SIZE || (symbol->size == size && !is_last)) {
			*address = symbol->address;
			matches++;
		}
	}
	return matches == 1 ? FP_YES : matches ? FP_NOT_KNOWN : answer;
}

enum fp_answer module_find_kernel_function(struct module_files *files, const char *name, uint64_t size,
										   uint64_t *offset)
{
	uint64_t address = 0;
	enum fp_answer answer = find_sized(symbols_of(files), name, size, &address);
	*offset = address - files->elf_base;
	if (answer != FP_NOT_KNOWN || !files->kallsyms_table)
		return answer;
	answer = find_sized(files->kallsyms_table, name, size, &address);
	*offset = address - files->kallsyms_base;
	return answer;
}

bool module_has_symbol_in(struct module_files *files, uint64_t start, uint64_t size)
{
	const symtab *symbols = symbols_of(files);
	size_t below_end = FP_UPPER_BOUND(symbols, address, start + size - 1);
	return size && below_end && symbols->items[below_end - 1].address + symbols->items[below_end - 1].size > start;
}

const struct symbol *module_unwind_range_at(struct module_files *files, uint64_t elf_address)
{
	if (!files->unwind_ranges_are_read && files->binary && !(files->binary->facts.content & ELF_IS_RELOCATABLE)) {
		symtab_add_unwind_ranges(&files->unwind_ranges, files->binary);
		symtab_sort(&files->unwind_ranges);
	}
	files->unwind_ranges_are_read = true;
	return symtab_find(&files->unwind_ranges, elf_address);
}

unsigned module_unwind_tables(const struct module_files *files)
{
	return (files->binary ? files->binary->facts.content & (ELF_HAS_CODE | ELF_HAS_DEBUG_FRAME) : 0) |
		   (files->debug ? files->debug->facts.content & ELF_HAS_DEBUG_FRAME : 0);
}

static const struct symbol *symbol_at(struct module_files *files, uint64_t address)
{
	const struct symbol *symbol = module_symbol_at(files, address + files->elf_base);
	if (!symbol && files->kallsyms_table)
		symbol = symtab_find(files->kallsyms_table, address + files->kallsyms_base);
	return symbol;
}

static void name_from_dwarf(struct module_files *files, struct symbolization *symbolization)
{
	struct elf_file *file = module_names_file(files);
	if (!file || !(file->facts.content & ELF_HAS_DWARF))
		return;
	// The debug file's addresses can be lower than the binary's, and the lookup's own bias only adds.
	FP_EACH (address, &symbolization->addresses)
		address->address += files->debug_bias;
	dwarf_name_in_parallel((struct dwarf_files){file, files->shared_debug, &files->split}, files->elf_base,
						   symbolization);
	FP_EACH (address, &symbolization->addresses)
		address->address -= files->debug_bias;
}

static void add_only_frame(struct symbolization *symbolization, struct named_address *address, struct fp_name frame)
{
	address->first = (uint32_t)symbolization->frames.count;
	address->count = 1;
	FP_PUSH(&symbolization->frames, frame);
}

static const char *keep_text(struct symbolization *symbolization, const void *text, size_t length)
{
	return fp_strings_text(&symbolization->strings, fp_strings_add(&symbolization->strings, text, length));
}

static void name_from_tables(struct module_files *files, struct symbolization *symbolization,
							 struct named_address *address)
{
	struct go_line go;
	if (!address->count && files->go_table && go_table_line(files->go_table, address->address, &go))
		add_only_frame(symbolization, address,
					   (struct fp_name){.file = keep_text(symbolization, go.file.data, go.file.size), .line = go.line});
	const struct symbol *symbol = symbol_at(files, address->address);
	if (symbol && symbol->name_length <= MAX_NAME_LENGTH) {
		if (!address->count)
			add_only_frame(symbolization, address, (struct fp_name){0});
		// The physical frame takes the symbol's name, which tells clones and aliases apart as other tools do.
		symbolization->frames.items[address->first + address->count - 1].function =
			keep_text(symbolization, symbol->name, symbol->name_length);
	} else if (!address->count) {
		const struct symbol *range = module_unwind_range_at(files, address->address + files->elf_base);
		address->range_start = range ? range->address : 0;
	}
}

// GNAT's binder gives every Ada program this function.
static bool has_ada_start_up(struct module_files *files)
{
	FP_EACH (symbol, symbols_of(files))
		if (fp_bytes_equal((struct fp_bytes){(const uint8_t *)symbol->name, symbol->name_length}, "adainit"))
			return true;
	return false;
}

void module_symbolize(struct module_files *files, struct symbolization *symbolization)
{
	name_from_dwarf(files, symbolization);
	const struct elf_file *file = module_names_file(files);
	if (file && file->dwarf_damage) {
		files->reason = files->missing_dwarf =
			fp_intern_format(&files->strings, "%s: %s", file->name, file->dwarf_damage);
		files->reason_code = REASON_DAMAGED_DWARF;
		files->status = FP_MIN(files->status, SYMBOLS_SYMTAB);
	}
	FP_EACH (address, &symbolization->addresses)
		name_from_tables(files, symbolization, address);
	symbolization->is_ada = files->status < SYMBOLS_DEBUG && has_ada_start_up(files);
}

static bool is_called(const struct symbol *symbol, const char *const *names)
{
	for (; symbol && *names; names++)
		if (fp_bytes_equal((struct fp_bytes){(const uint8_t *)symbol->name, symbol->name_length}, *names))
			return true;
	return false;
}

bool module_is_stack_base(struct module_files *files, uint64_t address, bool is_caller)
{
	static const char *const starts[] = {"_start", "__start", "_dl_start_user", "__startcontext", NULL};
	// These also run in the thread that creates another, but call nothing there.
	static const char *const clones[] = {"clone",        "__clone",        "clone3", "__clone3",
										 "thread_start", "__thread_start", NULL};
	const struct symbol *symbol = symbol_at(files, address);
	if (symbol)
		return is_called(symbol, starts) || (is_caller && is_called(symbol, clones));
	return files->binary && files->binary->header.e_entry &&
		   address - (files->binary->header.e_entry & ~1ULL) < ENTRY_CODE_SIZE;
}
