// The few ARM and Thumb instructions that matter to an unwinder.
#pragma once

#include <fieldprof/cursor.h>

enum { ARM_SP = 13, ARM_LR = 14, ARM_PC = 15 };

enum arm_effect {
	ARM_NOTHING,
	ARM_ADD,        // register `target` = register `source` + `amount`
	ARM_COMPUTE_SP, // in some other way, as for alloca
	ARM_PUSH,       // lower the stack pointer by `amount`, and store `registers` there
	ARM_POP,        // load `registers` from the stack pointer, and raise it by `amount`
	ARM_CALL,
	ARM_LEAVE,  // a return, or a tail call through a register
	ARM_JUMP,   // by `amount`, from this instruction
	ARM_BRANCH, // likewise, if a condition holds
	ARM_IF,     // the next `amount` instructions are conditional
	ARM_LOST,   // the path cannot be followed
};

struct arm_instruction {
	enum arm_effect effect;
	uint8_t size, target, source;
	uint16_t registers;
	int32_t amount;
};

// A conditional instruction other than a branch reads as ARM_NOTHING: not running it is one valid path.
struct arm_instruction decode_arm(struct fp_cursor code);
struct arm_instruction decode_thumb(struct fp_cursor code);
