// What the unwinder knows of PowerPC, 32 and 64 bits wide.
// The kernel's signal trampolines lie in the vDSO, which has whole unwind tables for them.
#include "unwind/arch.h"

static bool ends_in_call(struct fp_cursor code)
{
	fp_skip(&code, 4);
	uint32_t instruction = fp_read_u32(&code), opcode = instruction >> 26, extension = instruction >> 1 & 0x3ff;
	bool is_branch = opcode == 16 || opcode == 18 || (opcode == 19 && (extension == 16 || extension == 528));
	return is_branch && (instruction & 1);
}

const struct arch ppc64_arch = {
	.word_size = 8,
	.sp = 1,
	.sp_from_return_slot = -16,
	.fp = 31,
	.link = FP_REGISTER_PPC_LINK,
	.address_mask = UINT64_MAX,
	.ends_in_call = ends_in_call,
};

const struct arch ppc_arch = {
	.word_size = 4,
	.sp = 1,
	.sp_from_return_slot = -4,
	.fp = 31,
	.link = FP_REGISTER_PPC_LINK,
	.address_mask = UINT32_MAX,
	.ends_in_call = ends_in_call,
};
