// Rules for 32-bit ARM and Thumb code that has no table, which is most of a distribution's C library. They come
// from following the instructions that move the stack pointer, so they are guesses until the caller proves right.
#pragma once

#include "unwind/code.h"
#include "unwind/rule.h"

// `address` is that of the next instruction to run: for a caller, the return address.
bool arm_code_rule(const struct code *code, uint64_t address, bool is_caller, struct rule_builder *builder);
