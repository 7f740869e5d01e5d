// Rules from 32-bit ARM's exception tables, .ARM.exidx and .ARM.extab.
#pragma once

#include "unwind/code.h"
#include "unwind/rule.h"

struct exidx {
	uint64_t address, size;
};

// False if the table has no entry for `address`, or one that says "cannot unwind".
bool exidx_rule(const struct exidx *table, const struct code *code, uint64_t address, struct rule_builder *builder);
