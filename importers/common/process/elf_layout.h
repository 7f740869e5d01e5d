// Reads program headers and notes, of a core and of the ELF files whose first pages it holds.
#pragma once

#include <fieldprof/cursor.h>

struct program_header {
	uint32_t type, flags;
	uint64_t offset, address, file_size, memory_size;
};

struct elf_note {
	struct fp_bytes owner; // without its NUL
	uint32_t type;
	struct fp_cursor contents;
};

// Returns a cursor over as many program headers as `file` holds. It is overrun if that is not all of them.
struct fp_cursor elf_program_headers(struct fp_cursor file, unsigned word_size);
// Both return false at the end. A note that runs past it leaves `notes` overrun.
bool elf_next_program_header(struct fp_cursor *headers, unsigned word_size, struct program_header *header);
bool elf_next_note(struct fp_cursor *notes, struct elf_note *note);
// Returns a cursor over as much of the segment as `file` holds.
struct fp_cursor elf_segment(struct fp_cursor file, const struct program_header *header);
// Returns nothing unless `file` starts an ELF file, and holds its build ID.
struct fp_bytes elf_build_id(struct fp_cursor file, unsigned word_size);
