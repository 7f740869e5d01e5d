// Reads an ELF core's headers and notes into a process. Its memory is pointed at, and not read.
#pragma once

#include "common/process/process.h"

struct core_signal {
	int32_t number, code;
	bool has_details; // else only the number is known
	uint64_t address;
	int32_t sender;
};

// Counts what is damaged or missing as losses of the current run. Fails if there is not even one thread.
struct fp_error *read_elf_core(struct fp_sink *sink, struct fp_bytes file, struct process *process,
							   struct core_signal *signal);
