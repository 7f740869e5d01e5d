// A file's DWARF sections, and libdw over them. libdw is shown only sections that were chosen here, so it neither
// inflates what is never read nor follows a link to a file of the host.
#pragma once

#include "symbols/elf/elf_file.h"

struct debug_section {
	const char *name;
	struct fp_bytes bytes;
};

// Starts inflating what elf_file_dwarf will need.
void debug_sections_prepare(struct elf_file *file);
// `name` starts with ".debug_". Inflated if need be, and kept with the file. Empty if absent, or damaged: then the
// file's `dwarf_damage` says so.
struct fp_bytes debug_section_of(struct elf_file *file, const char *name);
// The sections are borrowed; `like` gives the class, byte order and machine. NULL if libdw finds nothing to read.
// The result is for dwarf_close_with_elf.
Dwarf *debug_sections_open(const struct elf_file *like, const struct debug_section *sections, size_t count);
// As libdw reads it: inflated and relocated.
struct fp_cursor debug_sections_cursor(Dwarf *dwarf, const char *name);
