// The names that architectures go by.
#pragma once

#include <fieldprof/machine.h>

enum fp_arch arch_of_elf(unsigned elf_machine, bool is_64_bit);
const char *arch_name(enum fp_arch arch);
// Returns false only if both are known and of different families.
bool arch_runs(enum fp_arch kernel, enum fp_arch program);
