// Names a batch of addresses in a large file on several threads.
#pragma once

#include "symbols/dwarf/dwarf_names.h"

struct dwarf_files {
	struct elf_file *main;
	struct elf_file *supplement; // made by dwz; or NULL
	const struct split_files *split;
};

// Does what dwarf_name_addresses does, for all units. The result does not depend on the number of threads.
void dwarf_name_in_parallel(struct dwarf_files files, uint64_t bias, struct symbolization *symbolization);
