// The names of signals, whose numbers depend on the architecture.
#pragma once

#include <fieldprof/machine.h>

// Returns "SIGSEGV", or NULL for a signal that does not end or stop a process.
const char *signal_name(enum fp_arch arch, int32_t signal);
