// Rules from .eh_frame and .debug_frame, decoded by libdw.
#pragma once

#include "unwind/rule.h"

// False if the table does not cover `address`.
bool cfi_rule(Dwarf_CFI *table, const struct arch *arch, uint64_t address, struct rule_builder *builder);
