// Converts between architecture names, ELF machine numbers and enum fp_arch.
#include "base/machine.h"

#include <fieldprof/memory.h>

#include <elf.h>
#include <fnmatch.h>

static const struct {
	enum fp_arch arch;
	const char *name;
	const char *uname_pattern;
	unsigned elf_machine;
	bool is_64_bit;
} machines[] = {
	{FP_ARCH_X86_64, "x86_64", "@(x86_64|amd64)", EM_X86_64, true},
	{FP_ARCH_I386, "i386", "@(i?86|x86)", EM_386, false},
	{FP_ARCH_AARCH64, "aarch64", "@(aarch64*|arm64)", EM_AARCH64, true},
	{FP_ARCH_ARM, "arm", "arm*", EM_ARM, false},
	{FP_ARCH_S390X, "s390x", "s390x", EM_S390, true},
	{FP_ARCH_RISCV64, "riscv64", "riscv64", EM_RISCV, true},
	{FP_ARCH_RISCV32, "riscv32", "riscv32", EM_RISCV, false},
	{FP_ARCH_PPC64, "ppc64", "@(ppc64*|powerpc64*)", EM_PPC64, true},
	{FP_ARCH_PPC, "ppc", "@(ppc*|powerpc*)", EM_PPC, false},
	{FP_ARCH_MIPS64, "mips64", "mips64*", EM_MIPS, true},
	{FP_ARCH_MIPS, "mips", "mips*", EM_MIPS, false},
};

enum fp_arch fp_arch_named(const char *machine)
{
	for (size_t i = 0; machine && i < FP_COUNT(machines); i++)
		if (fnmatch(machines[i].uname_pattern, machine, FNM_EXTMATCH) == 0)
			return machines[i].arch;
	return FP_ARCH_UNKNOWN;
}

enum fp_arch fp_arch_of_elf(unsigned elf_machine, bool is_64_bit)
{
	for (size_t i = 0; i < FP_COUNT(machines); i++)
		if (machines[i].elf_machine == elf_machine && machines[i].is_64_bit == is_64_bit)
			return machines[i].arch;
	return FP_ARCH_UNKNOWN;
}

const char *fp_arch_name(enum fp_arch arch)
{
	for (size_t i = 0; i < FP_COUNT(machines); i++)
		if (machines[i].arch == arch)
			return machines[i].name;
	return "unknown";
}

bool arch_runs(enum fp_arch kernel, enum fp_arch program)
{
	if (kernel == FP_ARCH_UNKNOWN || program == FP_ARCH_UNKNOWN)
		return true;
	return fp_arch_narrow(kernel) == fp_arch_narrow(program);
}

enum fp_arch fp_arch_narrow(enum fp_arch arch)
{
	switch (arch) {
	case FP_ARCH_X86_64:
		return FP_ARCH_I386;
	case FP_ARCH_AARCH64:
		return FP_ARCH_ARM;
	case FP_ARCH_RISCV64:
		return FP_ARCH_RISCV32;
	case FP_ARCH_PPC64:
		return FP_ARCH_PPC;
	case FP_ARCH_MIPS64:
		return FP_ARCH_MIPS;
	default:
		return arch;
	}
}
