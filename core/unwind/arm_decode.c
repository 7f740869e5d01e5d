// Decodes ARM and Thumb instructions as far as they affect the stack and the flow of control.
#include "unwind/arm_decode.h"

#define DOES(what, ...) ((struct arm_instruction){.effect = (what), __VA_ARGS__})

static int32_t sign_extend(uint32_t value, unsigned bits)
{
	return (int32_t)(value << (32 - bits)) >> (32 - bits);
}

static int32_t rotate_right(uint32_t value, unsigned by)
{
	return (int32_t)(value >> by | value << (-by & 31));
}

static struct arm_instruction transfer(bool is_load, uint32_t registers, uint32_t bytes)
{
	return DOES(is_load ? ARM_POP : ARM_PUSH, .registers = (uint16_t)registers, .amount = (int32_t)bytes);
}

static struct arm_instruction transfer_list(bool is_load, uint32_t registers)
{
	return transfer(is_load, registers, (uint32_t)__builtin_popcount(registers & 0xffff) * 4);
}

static struct arm_instruction addition(uint32_t target, uint32_t source, uint32_t amount, bool is_negative)
{
	return DOES(target == ARM_PC ? ARM_NOTHING : ARM_ADD, .target = (uint8_t)target, .source = (uint8_t)source,
				.amount = (int32_t)(is_negative ? -amount : amount));
}

static struct arm_instruction arm_effect_of(uint32_t word)
{
	unsigned target = word >> 12 & 15, source = word >> 16 & 15;
	bool is_load = word >> 20 & 1;
	uint32_t operation = word & 0x0fff0000, immediate = (uint32_t)rotate_right(word & 0xff, word >> 7 & 30);
	if (operation == 0x092d0000 || operation == 0x08bd0000)
		return transfer_list(is_load, word);
	if (operation == 0x052d0000 || operation == 0x049d0000)
		return transfer(is_load, 1U << target, word & 0xfff);
	if ((word & 0x0fff00f0) == 0x016d00f0 || (word & 0x0fff00f0) == 0x00cd00d0)
		return transfer(!(word & 0x20), 3U << target, (word >> 4 & 0xf0) | (word & 15));
	if ((word & 0x0fbf0e00) == 0x0d2d0a00 || (word & 0x0fbf0e00) == 0x0cbd0a00)
		return transfer(is_load, 0, (word & 0xff) * 4);
	if ((word & 0x0fe00000) == 0x02800000 || (word & 0x0fe00000) == 0x02400000)
		return addition(target, source, immediate, word & 0x00400000);
	if ((word & 0x0fff0ff0) == 0x01a00000)
		return target == ARM_PC ? DOES(ARM_LEAVE) : addition(target, word & 15, 0, false);
	if ((word & 0x0ffffff0) == 0x012fff30 || (word & 0x0f000000) == 0x0b000000)
		return DOES(ARM_CALL);
	if ((word & 0x0ffffff0) == 0x012fff10 || (word & 0x0e50f000) == 0x0410f000)
		return DOES(ARM_LEAVE);
	if ((word & 0x0f000000) == 0x0a000000)
		return DOES(ARM_JUMP, .amount = sign_extend(word << 2, 26) + 8);
	bool computes_sp =
		(word & 0x0c00f000) == 0x0000d000 && (word & 0x02000090) != 0x90 && (word & 0x01800000) != 0x01000000;
	return DOES(computes_sp ? ARM_COMPUTE_SP : (word & 0x0ff000f0) == 0x07f000f0 ? ARM_LOST : ARM_NOTHING);
}

struct arm_instruction decode_arm(struct fp_cursor code)
{
	uint32_t word = fp_read_u32(&code), condition = word >> 28;
	struct arm_instruction instruction = arm_effect_of(word);
	if (condition == 15)
		instruction.effect = word >> 25 == 0x7d ? ARM_CALL : ARM_NOTHING;
	else if (condition != 14)
		instruction.effect = instruction.effect == ARM_JUMP ? ARM_BRANCH : ARM_NOTHING;
	instruction.effect = code.overrun ? ARM_LOST : instruction.effect;
	instruction.size = 4;
	return instruction;
}

static struct arm_instruction narrow_effect_of(uint32_t half)
{
	unsigned high_target = (half >> 4 & 8) | (half & 7), high_source = half >> 3 & 15;
	switch (half >> 8) {
	case 0x1c ... 0x1f:
		return addition(half & 7, half >> 3 & 7, half >> 6 & 7, half & 0x200);
	case 0x30 ... 0x3f:
		return addition(half >> 8 & 7, half >> 8 & 7, half & 0xff, half & 0x800);
	case 0x44:
		return DOES(high_target == ARM_SP ? ARM_COMPUTE_SP : ARM_NOTHING);
	case 0x46:
		return high_target == ARM_PC ? DOES(ARM_LEAVE) : addition(high_target, high_source, 0, false);
	case 0x47:
		return DOES(half & 0x80 ? ARM_CALL : ARM_LEAVE);
	case 0xa8 ... 0xaf:
		return addition(half >> 8 & 7, ARM_SP, (half & 0xff) * 4, false);
	case 0xb0:
		return addition(ARM_SP, ARM_SP, (half & 0x7f) * 4, half & 0x80);
	case 0xb1:
	case 0xb3:
	case 0xb9:
	case 0xbb:
		return DOES(ARM_BRANCH, .amount = (int32_t)((half >> 3 & 0x40) | (half >> 2 & 0x3e)) + 4);
	case 0xb4 ... 0xb5:
		return transfer_list(false, (half & 0xff) | (half & 0x100) << 6);
	case 0xbc ... 0xbd:
		return transfer_list(true, (half & 0xff) | (half & 0x100) << 7);
	case 0xbf:
		return half & 15 ? DOES(ARM_IF, .amount = 4 - __builtin_ctz(half)) : DOES(ARM_NOTHING);
	case 0xd0 ... 0xdd:
		return DOES(ARM_BRANCH, .amount = sign_extend(half << 1, 9) + 4);
	case 0xde:
		return DOES(ARM_LOST);
	case 0xe0 ... 0xe7:
		return DOES(ARM_JUMP, .amount = sign_extend(half << 1, 12) + 4);
	default:
		return DOES(ARM_NOTHING);
	}
}

static struct arm_instruction wide_branch_of(uint32_t first, uint32_t second)
{
	uint32_t sign = first >> 10 & 1, j1 = second >> 13 & 1, j2 = second >> 11 & 1, low = (second & 0x7ff) << 1;
	if (second & 0x4000)
		return DOES(ARM_CALL);
	if (second & 0x1000)
		return DOES(ARM_JUMP, .amount = sign_extend(sign << 24 | (1 ^ j1 ^ sign) << 23 | (1 ^ j2 ^ sign) << 22 |
														(first & 0x3ff) << 12 | low,
													25) +
										4);
	if ((first & 0x380) == 0x380)
		return DOES(ARM_NOTHING);
	return DOES(ARM_BRANCH,
				.amount = sign_extend(sign << 20 | j2 << 19 | j1 << 18 | (first & 0x3f) << 12 | low, 21) + 4);
}

// `rest` is what follows the instruction: for a switch, its table.
static struct arm_instruction wide_effect_of(uint32_t first, uint32_t second, struct fp_cursor rest)
{
	bool is_load = first >> 4 & 1;
	unsigned target = second >> 8 & 15;
	uint32_t plain = (first >> 10 & 1) << 11 | (second >> 4 & 0x700) | (second & 0xff);
	uint32_t rotated = plain < 0x400 ? plain & 0xff : (uint32_t)rotate_right((plain & 0x7f) | 0x80, plain >> 7);
	if ((first & 0xf800) == 0xf000 && (second & 0x8000))
		return wide_branch_of(first, second);
	if (first == 0xe92d || first == 0xe8bd)
		return transfer_list(is_load, second);
	if ((first == 0xf84d && target == 0xd) || (first == 0xf85d && target == 0xb))
		return transfer(is_load, 1U << (second >> 12), second & 0xff);
	if (first == 0xe96d || first == 0xe8fd)
		return transfer(is_load, 1U << (second >> 12) | 1U << target, (second & 0xff) * 4);
	if (((first & 0xffbf) == 0xed2d || (first & 0xffbf) == 0xecbd) && (second & 0xe00) == 0xa00)
		return transfer(is_load, 0, (second & 0xff) * 4);
	if ((first & 0xfbe0) == 0xf100 || (first & 0xfbe0) == 0xf1a0)
		return addition(target, first & 15, rotated, first & 0x80);
	if ((first & 0xfbf0) == 0xf200 || (first & 0xfbf0) == 0xf2a0)
		return addition(target, first & 15, plain, first & 0x80);
	if (first == 0xe8df && (second & 0xffe0) == 0xf000)
		return DOES(ARM_JUMP, .amount = 4 + 2 * (second & 0x10 ? fp_read_u16(&rest) : fp_read_u8(&rest)));
	return DOES((first & 0xfe00) == 0xea00 && target == ARM_SP ? ARM_COMPUTE_SP : ARM_NOTHING);
}

struct arm_instruction decode_thumb(struct fp_cursor code)
{
	uint32_t first = fp_read_u16(&code), second = first >= 0xe800 ? fp_read_u16(&code) : 0;
	struct arm_instruction instruction =
		first >= 0xe800 ? wide_effect_of(first, second, code) : narrow_effect_of(first);
	instruction.effect = code.overrun ? ARM_LOST : instruction.effect;
	instruction.size = first >= 0xe800 ? 4 : 2;
	return instruction;
}
