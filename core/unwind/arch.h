// What the unwinder knows of an architecture. Registers go by their slots in struct fp_registers.
#pragma once

#include <fieldprof/cursor.h>
#include <fieldprof/machine.h>

#define NO_SLOT 0xff

// A signal trampoline, known by its code because many have no unwind table, and the kernel's frame under it.
struct signal_frame {
	uint32_t code[9]; // in units of `unit` bytes
	uint8_t unit, units;
	uint16_t pc_offset;        // from the stack pointer
	uint16_t registers_offset; // likewise
	uint8_t register_size, register_count;
	const uint8_t *slots; // of the saved registers in turn; NULL for 0, 1, 2...
};

// Where a frame pointer's record keeps things, in bytes from where it points.
struct frame_record {
	bool exists;
	int8_t caller_fp, return_address;
	bool gives_sp; // the record lies at a fixed place in the frame
	int8_t caller_sp;
};

struct arch {
	uint8_t word_size;
	uint8_t sp, fp, link;        // `link` is NO_SLOT where a call pushes the return address
	uint8_t cfa_above_sp;        // the caller's stack pointer is the CFA less this
	int8_t sp_from_return_slot;  // the caller's stack pointer, from where its return address is saved; 0 if that varies
	uint64_t address_mask;       // clears tags and mode bits from a code address
	bool signs_return_addresses; // in the bits above the address space, however wide that is
	bool has_little_endian_code;
	struct frame_record record;
	const struct signal_frame *signal_frames;
	size_t signal_frame_count;
	// Whether the last instruction of `code` (the 8 bytes before a return address) is a call.
	bool (*ends_in_call)(struct fp_cursor code);
};

extern const struct arch x86_64_arch, i386_arch, aarch64_arch, arm_arch, s390x_arch, riscv64_arch, riscv32_arch,
	ppc64_arch, ppc_arch, mips64_arch, mips_arch;

// NULL for an unknown one.
const struct arch *arch_table(enum fp_arch arch);
