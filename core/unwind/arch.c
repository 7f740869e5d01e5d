// Finds the unwinder's table for an architecture.
#include "unwind/arch.h"

#include <fieldprof/memory.h>

const struct arch *arch_table(enum fp_arch arch)
{
	static const struct arch *const tables[] = {
		[FP_ARCH_X86_64] = &x86_64_arch,   [FP_ARCH_I386] = &i386_arch,   [FP_ARCH_AARCH64] = &aarch64_arch,
		[FP_ARCH_ARM] = &arm_arch,         [FP_ARCH_S390X] = &s390x_arch, [FP_ARCH_RISCV64] = &riscv64_arch,
		[FP_ARCH_RISCV32] = &riscv32_arch, [FP_ARCH_PPC64] = &ppc64_arch, [FP_ARCH_PPC] = &ppc_arch,
		[FP_ARCH_MIPS64] = &mips64_arch,   [FP_ARCH_MIPS] = &mips_arch,
	};
	return (size_t)arch < FP_COUNT(tables) ? tables[arch] : NULL;
}
