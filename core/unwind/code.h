// A binary's loaded bytes, by ELF address.
#pragma once

#include <fieldprof/array.h>
#include <fieldprof/cursor.h>

#include <gelf.h>

struct code {
	struct fp_bytes file;
	FP_ARRAY(GElf_Phdr) loads;
	bool big_endian, big_endian_instructions;
};

// From `address` to the end of its segment; already overrun if nothing is loaded there.
static inline struct fp_cursor code_at(const struct code *code, uint64_t address, bool big_endian)
{
	struct fp_cursor file = fp_cursor_over(code->file, big_endian);
	FP_EACH (load, &code->loads)
		if (address - load->p_vaddr < load->p_filesz) {
			fp_skip(&file, load->p_offset + (address - load->p_vaddr));
			return fp_read_cursor(&file, load->p_filesz - (address - load->p_vaddr), 1);
		}
	return (struct fp_cursor){.overrun = true};
}

static inline struct fp_cursor code_data(const struct code *code, uint64_t address)
{
	return code_at(code, address, code->big_endian);
}

static inline struct fp_cursor code_instructions(const struct code *code, uint64_t address)
{
	return code_at(code, address, code->big_endian_instructions);
}
