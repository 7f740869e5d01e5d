// Works out what the signal of a core was about.
#pragma once

#include "elf_core.h"

// The process's modules must have been reported. Texts last as long as the process.
struct fp_crash describe_signal(struct fp_sink *sink, struct process *process, const struct core_signal *signal);
