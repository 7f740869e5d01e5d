// What Linux's dumps look like on each architecture.
#pragma once

#include <fieldprof/machine.h>

struct machine {
	const char *in_core;  // the registers of NT_PRSTATUS in turn, joined by blanks; "-" is one of no interest
	const char *in_slots; // the same names, in the order of struct fp_registers
	const char *in_call;  // the registers that keep a blocked system call's number and its first three arguments
	const char *pc;
	unsigned sp_slot;
	unsigned futex_calls[2]; // the second takes 64-bit times on a 32-bit system
};

// Returns NULL for an unknown architecture.
const struct machine *machine_of(enum fp_arch arch);
