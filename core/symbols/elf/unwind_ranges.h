// The bounds of a stripped binary's functions, as far as its unwind table shows them.
#pragma once

#include "symbols/elf/symtab.h"

// Adds a symbol without a name for each entry of .eh_frame and .ARM.exidx.
void symtab_add_unwind_ranges(symtab *table, const struct elf_file *binary);
