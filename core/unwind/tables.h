// All that one binary can tell the unwinder, from whichever kind of table it has. One thread at a time.
#pragma once

#include "unwind/rule.h"

// What is known of one address of code.
struct site {
	const struct rule *rule; // NULL if nothing covers it
	const struct arch *arch; // of its binary; NULL if that is not at hand
	bool is_mapped, is_in_vdso;
	bool is_generated;   // by a JIT
	bool switches_stack; // its callers are on another stack
	bool has_code;       // its binary is at hand
	bool follows_call;   // only with `has_code`, and for a caller's address
	bool is_stack_base;  // in a function that threads start from
};

// A bit for each flag, to tell sites apart.
static inline uint32_t site_flags(const struct site *site)
{
	return (uint32_t)(site->is_mapped | site->is_in_vdso << 1 | site->is_generated << 2 | site->switches_stack << 3 |
					  site->has_code << 4 | site->follows_call << 5 | site->is_stack_base << 6);
}

struct unwind_tables;

// `binary` is the runtime file and `debug_frames` any DWARF with a .debug_frame; either may be NULL. Both must
// outlive the result. `debug_bias` turns an address of the binary into one of that DWARF. NULL for an unknown
// architecture.
struct unwind_tables *unwind_tables_create(enum fp_arch arch, Elf *binary, Dwarf *debug_frames, uint64_t debug_bias);
void unwind_tables_destroy(struct unwind_tables *tables);
// `address` is an ELF address, for a caller the return address minus 1. The rule lives as long as the tables.
struct site unwind_tables_site(struct unwind_tables *tables, uint64_t address, bool is_caller);
// As unwind_tables_site, in Go code whose frame is known to be `frame_size` bytes there.
struct site unwind_tables_go_site(struct unwind_tables *tables, uint64_t address, bool is_caller, int32_t frame_size);
// Whether the instruction before this ELF address is a call.
bool unwind_tables_follows_call(const struct unwind_tables *tables, uint64_t return_address);
// The rule for a signal frame, to be freed by the caller.
struct rule *signal_frame_rule(const struct arch *arch, const struct signal_frame *frame, bool big_endian);
