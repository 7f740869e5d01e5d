// Reads a file's DWARF sections and opens libdw over them. libdw sees only the sections chosen here, so it neither
// decompresses what is never read nor follows a link to a file of the host.
#pragma once

#include "symbols/elf/elf_file.h"

struct debug_section {
	const char *name;
	struct fp_bytes bytes;
};

// Starts decompressing the sections that elf_file_dwarf will need.
void debug_sections_prepare(struct elf_file *file);
// Returns a section whose name starts with ".debug_", decompressed and kept with the file. It is empty if absent or
// damaged; damage also sets the file's `dwarf_damage`.
struct fp_bytes debug_section_of(struct elf_file *file, const char *name);
// The sections are borrowed; `like` gives the class, byte order and machine. NULL if libdw finds nothing to read.
// The result is for dwarf_close_with_elf.
Dwarf *debug_sections_open(const struct elf_file *like, const struct debug_section *sections, size_t count);
// Opens one more handle, as debug_sections_open does, on the sections of a file that needs no relocation.
Dwarf *debug_sections_open_linked(struct elf_file *file);
// Returns a section as libdw reads it: decompressed and relocated.
struct fp_cursor debug_sections_cursor(Dwarf *dwarf, const char *name);
