// Architectures and their registers, as importers hand them to the unwinder.
#ifndef FIELDPROF_MACHINE_H
#define FIELDPROF_MACHINE_H

#include <stdbool.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

enum fp_arch {
	FP_ARCH_UNKNOWN,
	FP_ARCH_X86_64,
	FP_ARCH_I386,
	FP_ARCH_AARCH64,
	FP_ARCH_ARM,
	FP_ARCH_S390X,
	FP_ARCH_RISCV64,
	FP_ARCH_RISCV32,
	FP_ARCH_PPC64,
	FP_ARCH_PPC,
	FP_ARCH_MIPS64,
	FP_ARCH_MIPS,
};

// From what `uname -m` prints. Accepts NULL.
enum fp_arch fp_arch_named(const char *machine);
// The reverse, and "unknown" for FP_ARCH_UNKNOWN.
const char *fp_arch_name(enum fp_arch arch);
// From an ELF header's e_machine and class.
enum fp_arch fp_arch_of_elf(unsigned elf_machine, bool is_64_bit);
// The architecture of a 32-bit process under a kernel of `arch`.
enum fp_arch fp_arch_narrow(enum fp_arch arch);

// Slots 0 to 31 hold the registers with those DWARF numbers.
#define FP_REGISTER_PPC_LINK 32
#define FP_REGISTER_AARCH64_VG 32 // SVE's vector length in units of 8 bytes
#define FP_REGISTER_SLOTS 33

struct fp_registers {
	enum fp_arch arch; // of the process, which may be narrower than the kernel's
	bool big_endian;
	uint64_t pc;
	uint64_t known; // a bit per slot
	uint64_t slots[FP_REGISTER_SLOTS];
};

#ifdef __cplusplus
}
#endif

#endif
