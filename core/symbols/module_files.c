#include "symbols/module_files.h"

#include "base/bounds.h"
#include "symbols/elf/plt.h"

// A stripped _start has no symbol, and in ld.so it runs on into _dl_start_user.
#define ENTRY_CODE_SIZE 96

void image_destroy(struct image **slot)
{
	struct image *image = FP_MOVE(*slot);
	if (!image)
		return;
	elf_file_close(&image->binary);
	elf_file_close(&image->debug);
	elf_file_close(&image->shared_debug);
	elf_file_close(&image->mini_debug);
	FP_EACH (file, &image->split.files)
		elf_file_close(file);
	FP_ARRAY_FREE(&image->split.files);
	fp_map_deinit(&image->split.file_by_unit);
	mapping_deinit(&image->perf_map);
	kallsyms_release(&image->kallsyms);
	FP_ARRAY_FREE(&image->verdicts);
	FP_ARRAY_FREE(&image->segments);
	FP_ARRAY_FREE(&image->symbols);
	fp_strings_deinit(&image->texts);
	free(image);
}

const char *image_status_name(enum image_status status)
{
	static const char *const names[] = {"missing", "mismatch", "dynsym", "symtab", "debug"};
	return (size_t)status < FP_COUNT(names) ? names[status] : names[0];
}

void image_note(struct image *image, struct verdict verdict)
{
	verdict.file = fp_intern(&image->texts, verdict.file);
	verdict.why = fp_intern(&image->texts, verdict.why);
	FP_EACH (earlier, &image->verdicts)
		if (earlier->file == verdict.file) {
			if (verdict.is_used && !earlier->is_used)
				*earlier = verdict;
			return;
		}
	FP_PUSH(&image->verdicts, verdict);
}

struct elf_file *image_names_file(const struct image *image)
{
	return image->debug ? image->debug : image->binary;
}

bool image_address(const struct image *image, enum fp_address_kind kind, uint64_t address, uint64_t *own)
{
	*own = address;
	switch (kind) {
	case FP_AT_FILE_OFFSET:
		return segments_address(&image->segments, address, own);
	case FP_AT_ELF_ADDRESS:
	case FP_AT_KERNEL_OFFSET:
		return true;
	case FP_AT_RUN_TIME:
		return image->kind == FP_MODULE_JIT;
	default:
		return false;
	}
}

static const symtab *symbols_of(struct image *image)
{
	if (image->symbols_are_read)
		return &image->symbols;
	image->symbols_are_read = true;
	bool debug_has_all = image->debug && (image->debug->facts.content & ELF_HAS_SYMTAB);
	if (image->debug)
		symtab_add_elf(&image->symbols, image->debug, image->binary);
	if (image->binary && !debug_has_all)
		symtab_add_elf(&image->symbols, image->binary, image->binary);
	if (image->mini_debug)
		symtab_add_elf(&image->symbols, image->mini_debug, image->binary);
	symtab_add_perf_map(&image->symbols, image->perf_map.bytes);
	symtab_sort(&image->symbols);
	if (image->binary) {
		symtab_add_plt(&image->symbols, image->binary, &image->texts);
		symtab_sort(&image->symbols);
	}
	return &image->symbols;
}

const struct symbol *image_symbol_at(struct image *image, uint64_t elf_address)
{
	return symtab_find(symbols_of(image), elf_address);
}

unsigned image_unwind_tables(const struct image *image)
{
	return (image->binary ? image->binary->facts.content & (ELF_HAS_CODE | ELF_HAS_DEBUG_FRAME) : 0) |
		   (image->debug ? image->debug->facts.content & ELF_HAS_DEBUG_FRAME : 0);
}

static const struct symbol *symbol_at(struct image *image, uint64_t address)
{
	const struct symbol *symbol = image_symbol_at(image, address + image->elf_base);
	if (!symbol && image->kallsyms_table)
		symbol = symtab_find(image->kallsyms_table, address + image->kallsyms_base);
	return symbol;
}

static void name_from_dwarf(struct image *image, struct naming *naming)
{
	struct elf_file *file = image_names_file(image);
	Dwarf *dwarf = file && (file->facts.content & ELF_HAS_DWARF) ? elf_file_dwarf(file) : NULL;
	if (!dwarf)
		return;
	if (image->shared_debug && elf_file_dwarf(image->shared_debug))
		dwarf_setalt(dwarf, image->shared_debug->dwarf);
	dwarf_name_addresses(dwarf, &image->split, file->dwarf_bias + image->elf_base, naming);
}

void image_name_addresses(struct image *image, struct naming *naming)
{
	name_from_dwarf(image, naming);
	const struct elf_file *file = image_names_file(image);
	if (file && file->dwarf_fault) {
		image->reason = image->dwarf_lack = fp_intern_format(&image->texts, "%s: %s", file->name, file->dwarf_fault);
		image->status = FP_MIN(image->status, IMAGE_SYMTAB);
	}
	// The physical frame takes the symbol's name, which tells clones and aliases apart as other tools do.
	FP_EACH (address, &naming->addresses) {
		const struct symbol *symbol = symbol_at(image, address->address);
		if (!symbol || symbol->name_length > MAX_NAME_LENGTH)
			continue;
		if (!address->count) {
			*address = (struct named_address){address->address, (uint32_t)naming->frames.count, 1};
			FP_PUSH(&naming->frames, (struct fp_name){0});
		}
		naming->frames.items[address->first + address->count - 1].function =
			fp_strings_text(&naming->texts, fp_strings_add(&naming->texts, symbol->name, symbol->name_length));
	}
}

static bool is_called(const struct symbol *symbol, const char *const *names)
{
	for (; symbol && *names; names++)
		if (fp_bytes_equal((struct fp_bytes){(const uint8_t *)symbol->name, symbol->name_length}, *names))
			return true;
	return false;
}

bool image_is_stack_base(struct image *image, uint64_t address, bool is_caller)
{
	static const char *const starts[] = {"_start", "__start", "_dl_start_user", "__startcontext", NULL};
	// These also run in the thread that creates another, but call nothing there.
	static const char *const clones[] = {"clone",        "__clone",        "clone3", "__clone3",
										 "thread_start", "__thread_start", NULL};
	const struct symbol *symbol = symbol_at(image, address);
	if (symbol)
		return is_called(symbol, starts) || (is_caller && is_called(symbol, clones));
	return image->binary && image->binary->header.e_entry &&
		   address - (image->binary->header.e_entry & ~1ULL) < ENTRY_CODE_SIZE;
}
