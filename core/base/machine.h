// Which architectures go together.
#pragma once

#include <fieldprof/machine.h>

// Returns false only if both are known and of different families.
bool arch_runs(enum fp_arch kernel, enum fp_arch program);
