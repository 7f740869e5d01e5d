// Function symbols sorted by address, from an ELF file or from text.
#pragma once

#include "symbols/elf/elf_file.h"

struct symbol {
	uint64_t address, size;
	const char *name; // borrowed; it need not end in NUL
	uint32_t name_length;
	uint32_t preference; // among symbols at one address, the highest wins
	uint64_t reach;      // for one of size 0: it covers up to the next symbol, but no further than this many bytes
	uint32_t enclosing;  // index + 1 of an earlier symbol that goes on past this one's start
};

typedef FP_ARRAY(struct symbol) symtab;

// Adds the functions of .symtab and .dynsym. `binary` (may be NULL) is for what a debug file leaves out.
void symtab_add_elf(symtab *table, const struct elf_file *file, const struct elf_file *binary);
// Sorts the table. It must be called after the last addition.
void symtab_sort(symtab *table);
// Returns NULL unless a symbol covers `address`: the nearest one is no answer.
const struct symbol *symtab_find(const symtab *table, uint64_t address);
// Orders aliases as people expect: global before local before weak, then fewer leading underscores.
uint32_t symbol_preference(struct fp_bytes name, bool has_size, bool is_global, bool is_weak);
// Looks up any symbol of `file`, function or not.
bool elf_symbol_value(const struct elf_file *file, const char *name, uint64_t *value);
