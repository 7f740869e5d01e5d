#pragma once

#include "unwind/rule.h"

// Evaluates a DWARF expression of an unwind table. False if it needs what `frame` lacks, or makes no sense.
bool expression_evaluate(const Dwarf_Op *ops, size_t count, struct frame_state *frame, uint64_t cfa, uint64_t *result);
