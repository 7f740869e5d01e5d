// The files chosen for one module, why others were not, and the names that they give. One thread at a time.
#pragma once

#include "symbols/dwarf/dwarf_names.h"
#include "symbols/elf/go_table.h"
#include "symbols/elf/kallsyms.h"

// Ordered from worst to best. The numbers are stored in indexes.
enum symbol_status { SYMBOLS_MISSING, SYMBOLS_MISMATCH, SYMBOLS_DYNSYM, SYMBOLS_SYMTAB, SYMBOLS_DEBUG };

// The kind of reason why a module has no better files. The numbers are stored in indexes.
enum module_reason {
	REASON_NONE,
	REASON_NOT_FOUND,      // a better file, or a part of one, was not found
	REASON_FILE_REJECTED,  // a file was found, and it is damaged or of another build
	REASON_MTIME_IGNORED,  // a file with the wrong modification time is used, because of --ignore-mtime
	REASON_NO_BINARY,      // there is a debug file, but no binary
	REASON_NO_DWZ_FILE,    // the debug file refers to a dwz file that was not found
	REASON_NO_SPLIT_DWARF, // some of its .dwo files were not found
	REASON_DAMAGED_DWARF,  // its DWARF cannot be read
	REASON_GO_TABLE,       // the names are those of a stripped Go program's own table
};

struct verdict {
	const char *file;
	const char *why;
	bool is_used;
	bool is_other_build; // refused because there is evidence against it
};

struct module_files {
	enum fp_module_kind kind;
	enum symbol_status status;
	bool verified;
	const char *file;   // where the names come from
	const char *reason; // why there is nothing better; NULL if nothing could be
	enum module_reason reason_code;
	const char *doubt; // evidence against the binary that the user overrode; it becomes the reason
	FP_ARRAY(struct verdict) verdicts;

	struct elf_file *binary;       // has the code and the unwind tables
	struct elf_file *debug;        // has better names than `binary`, or NULL
	struct elf_file *shared_debug; // made by dwz
	struct elf_file *mini_debug;   // from inside `binary`
	struct go_table *go_table;     // likewise
	uint64_t debug_bias;           // added to an address of the binary, this gives that in `debug`; prelink moves code
	struct split_files split;
	const char *missing_supplement; // the ID of a dwz file that was not found
	const char *missing_dwarf;      // which part of the DWARF was not found; NULL if it is whole
	segment_list segments;
	struct mapping perf_map;

	// A kernel offset is looked up at `elf_base` more in the ELF file, and at `kallsyms_base` more in kallsyms.
	uint64_t elf_base, kallsyms_base;
	uint64_t shown_base; // in place of `kallsyms_base`, which in this machine's kallsyms is a secret
	struct kallsyms *kallsyms;
	const symtab *kallsyms_table;

	bool symbols_are_read, unwind_ranges_are_read;
	symtab symbols, unwind_ranges;
	struct fp_strings strings;
};

void module_files_destroy(struct module_files **files);
const char *symbol_status_name(enum symbol_status status);
void module_files_note(struct module_files *files, struct verdict verdict);
// Returns the file with the best names, or NULL.
struct elf_file *module_names_file(const struct module_files *files);

// Translates a location's address into the address to look up. Returns false if these files cannot do that for its
// kind.
bool module_address(const struct module_files *files, enum fp_address_kind kind, uint64_t address, uint64_t *own);
// Finds the frames of addresses that module_address gave.
void module_symbolize(struct module_files *files, struct symbolization *symbolization);
// Returns the function at an address of the ELF file, or NULL.
const struct symbol *module_symbol_at(struct module_files *files, uint64_t elf_address);
// Does what fp_find_kernel_function does.
enum fp_answer module_find_kernel_function(struct module_files *files, const char *name, uint64_t size,
										   uint64_t *offset);
bool module_has_symbol_in(struct module_files *files, uint64_t start, uint64_t size);
// Returns the extent of the unwind table's entry for an address of the ELF file, as a symbol without a name, or NULL.
const struct symbol *module_unwind_range_at(struct module_files *files, uint64_t elf_address);
// Returns which unwind tables it has: ELF_HAS_CODE for the binary's own, and ELF_HAS_DEBUG_FRAME.
unsigned module_unwind_tables(const struct module_files *files);
// Returns whether `address` lies in a function that threads start from, and so has no caller.
bool module_is_stack_base(struct module_files *files, uint64_t address, bool is_caller);
