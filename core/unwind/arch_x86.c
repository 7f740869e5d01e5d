// What the unwinder knows of x86-64 and i386.
#include "unwind/arch.h"

#include <fieldprof/memory.h>

// The length of `ff /2` with this ModRM byte and the byte after it.
static size_t indirect_call_length(uint8_t modrm, uint8_t sib)
{
	unsigned mode = modrm >> 6, base = modrm & 7;
	if (mode == 3)
		return 2;
	bool has_sib = base == 4, is_absolute = mode == 0 && (has_sib ? (sib & 7) == 5 : base == 5);
	return 2U + has_sib + (mode == 1 ? 1 : mode == 2 || is_absolute ? 4 : 0);
}

static bool ends_in_call(struct fp_cursor code)
{
	while (code.left >= 2) {
		struct fp_cursor instruction = code;
		uint8_t opcode = fp_read_u8(&instruction), modrm = fp_read_u8(&instruction), sib = fp_read_u8(&instruction);
		if ((opcode == 0xe8 && code.left == 5) ||
			(opcode == 0xff && (modrm >> 3 & 7) == 2 && code.left == indirect_call_length(modrm, sib)))
			return true;
		fp_skip(&code, 1);
	}
	return false;
}

// r8 to r15, rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp
static const uint8_t sigcontext_64[] = {8, 9, 10, 11, 12, 13, 14, 15, 5, 4, 6, 3, 1, 0, 2, 7};
// edi, esi, ebp, esp, ebx, edx, ecx, eax
static const uint8_t sigcontext_32[] = {7, 6, 5, 4, 3, 2, 1, 0};

static const struct signal_frame signal_frames_64[] = {
	{{0x48, 0xc7, 0xc0, 0x0f, 0, 0, 0, 0x0f, 0x05}, 1, 9, 168, 40, 8, 16, sigcontext_64}, // mov $15, %rax; syscall
};

static const struct signal_frame signal_frames_32[] = {
	{{0x58, 0xb8, 119, 0, 0, 0, 0xcd, 0x80}, 1, 8, 60, 20, 4, 8, sigcontext_32}, // pop; mov $119, %eax; int $0x80
	{{0xb8, 173, 0, 0, 0, 0xcd, 0x80}, 1, 7, 216, 176, 4, 8, sigcontext_32},     // mov $173, %eax; int $0x80
};

const struct arch x86_64_arch = {
	.word_size = 8,
	.sp = 7,
	.sp_from_return_slot = 8,
	.fp = 6,
	.link = NO_SLOT,
	.address_mask = UINT64_MAX,
	.record = {.exists = true, .caller_fp = 0, .return_address = 8, .gives_sp = true, .caller_sp = 16},
	.signal_frames = signal_frames_64,
	.signal_frame_count = FP_COUNT(signal_frames_64),
	.ends_in_call = ends_in_call,
};

const struct arch i386_arch = {
	.word_size = 4,
	.sp = 4,
	.sp_from_return_slot = 4,
	.fp = 5,
	.link = NO_SLOT,
	.address_mask = UINT32_MAX,
	.record = {.exists = true, .caller_fp = 0, .return_address = 4, .gives_sp = true, .caller_sp = 8},
	.signal_frames = signal_frames_32,
	.signal_frame_count = FP_COUNT(signal_frames_32),
	.ends_in_call = ends_in_call,
};
