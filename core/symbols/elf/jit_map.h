// The text file perf-PID.map, in which a JIT names its code: a line of address, size and name for each function.
#pragma once

#include "symbols/elf/symtab.h"

bool is_jit_map_path(const char *path);
// Adds the parts of each line that no later line covers, since a JIT reuses memory and only ever appends to its map.
void symtab_add_jit_map(symtab *table, struct fp_bytes text);
