// Lines and inline chains from DWARF. libdw's own per-address calls walk a whole unit each time; this walks each
// unit that is hit once.
#pragma once

#include "symbols/elf/elf_file.h"
#include "symbols/symbolization.h"

// The .dwo and .dwp files that complete a debug file.
struct split_files {
	FP_ARRAY(struct elf_file *) files;
	struct fp_map file_by_unit; // unit ID -> index + 1
};

// The units whose first DIE lies at these offsets of .debug_info.
struct unit_range {
	uint64_t from, until;
};

#define ALL_UNITS ((struct unit_range){0, UINT64_MAX})

// Gives frames to those addresses of `symbolization` that the units cover, looking each up at `bias` more.
void dwarf_name_addresses(Dwarf *dwarf, struct unit_range units, const struct split_files *split, uint64_t bias,
						  struct symbolization *symbolization);
// Gives `symbolization` a frame for each source file of each unit (some have no path), and the checksums that there
// are.
void dwarf_list_sources(Dwarf *dwarf, struct symbolization *symbolization);
