// What the unwinder knows of RISC-V, 32 and 64 bits wide.
#include "unwind/arch.h"

#include <fieldprof/memory.h>

static bool ends_in_call(struct fp_cursor code)
{
	fp_skip(&code, 4);
	uint32_t wide = fp_read_u32(&code), narrow = wide >> 16;
	return (wide & 0xfff) == 0x0ef || (wide & 0x7fff) == 0x00e7 || // jal ra, jalr ra
		   (narrow & 0xf07f) == 0x9002;                            // c.jalr
}

static bool ends_in_call_32(struct fp_cursor code)
{
	struct fp_cursor last = code;
	fp_skip(&last, 6);
	return (fp_read_u16(&last) & 0xe003) == 0x2001 || ends_in_call(code); // c.jal
}

// li a7, 139; ecall. The saved pc stands where x0 would.
static const struct signal_frame signal_frames_64[] = {{{0x08b00893, 0x00000073}, 4, 2, 304, 304, 8, 32, NULL}};
static const struct signal_frame signal_frames_32[] = {{{0x08b00893, 0x00000073}, 4, 2, 288, 288, 4, 32, NULL}};

const struct arch riscv64_arch = {
	.word_size = 8,
	.sp = 2,
	.sp_from_return_slot = 8,
	.fp = 8,
	.link = 1,
	.address_mask = UINT64_MAX,
	.record = {.exists = true, .caller_fp = -16, .return_address = -8, .gives_sp = true},
	.signal_frames = signal_frames_64,
	.signal_frame_count = FP_COUNT(signal_frames_64),
	.ends_in_call = ends_in_call,
};

const struct arch riscv32_arch = {
	.word_size = 4,
	.sp = 2,
	.sp_from_return_slot = 4,
	.fp = 8,
	.link = 1,
	.address_mask = UINT32_MAX,
	.record = {.exists = true, .caller_fp = -8, .return_address = -4, .gives_sp = true},
	.signal_frames = signal_frames_32,
	.signal_frame_count = FP_COUNT(signal_frames_32),
	.ends_in_call = ends_in_call_32,
};
