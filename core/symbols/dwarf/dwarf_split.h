// Split DWARF: a unit in a .dwo or .dwp file, joined to its skeleton. libdw would join them too, but only by opening
// whatever host path the skeleton names, and older versions cannot read a .dwp.
#pragma once

#include "symbols/elf/elf_file.h"

typedef FP_ARRAY(uint64_t) unit_id_list;

// Appends the IDs of the units in a .dwo or .dwp file.
void split_file_ids(struct elf_file *file, unit_id_list *ids);
// Returns the ID of the unit that completes this one, or 0 if it is whole.
uint64_t skeleton_id(Dwarf_Die *unit);
// Returns the .dwo file's path as the compiler wrote it, or NULL. The caller frees it.
char *skeleton_dwo_path(Dwarf_Die *unit);

struct split_unit {
	Dwarf *dwarf;
	Dwarf_Die top;
	Dwarf_Half version;
	uint8_t address_size, offset_size;
	uint64_t base_address;
	struct fp_cursor addresses, range_lists;
};

// Returns false if `file` does not hold the skeleton's unit.
bool split_unit_open(struct elf_file *file, Dwarf_Die *skeleton, struct split_unit *unit);
void split_unit_deinit(struct split_unit *unit);

struct split_ranges {
	struct fp_cursor entries;
	uint64_t base;
};

// Returns false if the DIE has no DW_AT_ranges.
bool split_ranges_start(const struct split_unit *unit, Dwarf_Die *die, struct split_ranges *ranges);
bool split_ranges_next(const struct split_unit *unit, struct split_ranges *ranges, uint64_t *low, uint64_t *high);
