// The stubs through which a binary calls into others. No symbol names them; their code shows which relocation each
// one jumps through.
#pragma once

#include "symbols/elf/symtab.h"

#include <fieldprof/map.h>

// Adds NAME@plt for each stub of `binary` to a sorted table, which must then be sorted again. Names go into `strings`.
void symtab_add_plt(symtab *table, const struct elf_file *binary, struct fp_strings *strings);
