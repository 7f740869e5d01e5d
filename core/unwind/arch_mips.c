// What the unwinder knows of MIPS, 32 and 64 bits wide.
#include "unwind/arch.h"

#include <fieldprof/memory.h>

static bool ends_in_call(struct fp_cursor code)
{
	// A delay slot follows the call, except after release 6's compact ones.
	uint32_t delayed = fp_read_u32(&code), compact = fp_read_u32(&code);
	return delayed >> 26 == 3 || (delayed & 0xfc00003f) == 9 ||
		   (delayed & 0xfc1c0000) == 0x04100000 ||                        // jal, jalr, bal
		   compact >> 26 == 0x3a || (compact & 0xffe00000) == 0xf8000000; // balc, jialc
}

// li v0, NUMBER; syscall. Registers are saved 64 bits wide in every ABI.
static const struct signal_frame signal_frames_64[] = {{{0x2402145b, 0x0000000c}, 4, 2, 768, 192, 8, 32, NULL}};
static const struct signal_frame signal_frames_32[] = {
	{{0x24021017, 0x0000000c}, 4, 2, 32, 40, 8, 32, NULL},
	{{0x24021061, 0x0000000c}, 4, 2, 184, 192, 8, 32, NULL},
};

const struct arch mips64_arch = {
	.word_size = 8,
	.sp = 29,
	.sp_from_return_slot = 8,
	.fp = 30,
	.link = 31,
	.address_mask = UINT64_MAX - 1,
	.signal_frames = signal_frames_64,
	.signal_frame_count = FP_COUNT(signal_frames_64),
	.ends_in_call = ends_in_call,
};

const struct arch mips_arch = {
	.word_size = 4,
	.sp = 29,
	.sp_from_return_slot = 4,
	.fp = 30,
	.link = 31,
	.address_mask = UINT32_MAX - 1,
	.signal_frames = signal_frames_32,
	.signal_frame_count = FP_COUNT(signal_frames_32),
	.ends_in_call = ends_in_call,
};
