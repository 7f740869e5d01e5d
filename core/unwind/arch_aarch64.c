// What the unwinder knows of AArch64.
#include "unwind/arch.h"

#include <fieldprof/memory.h>

static bool ends_in_call(struct fp_cursor code)
{
	fp_skip(&code, 4);
	uint32_t instruction = fp_read_u32(&code);
	return (instruction & 0xfc000000) == 0x94000000 || // bl
		   (instruction & 0xfefff000) == 0xd63f0000;   // blr, and its authenticating forms
}

static const struct signal_frame signal_frames[] = {
	{{0xd2801168, 0xd4000001}, 4, 2, 568, 312, 8, 32, NULL}, // mov x8, #139; svc #0
};

const struct arch aarch64_arch = {
	.word_size = 8,
	.sp = 31,
	.fp = 29,
	.link = 30,
	// The lowest bit is Thumb's, in chains of 32-bit processes that come without registers to tell them by.
	.address_mask = (1ULL << 52) - 2,
	.signs_return_addresses = true,
	.has_little_endian_code = true,
	.record = {.exists = true, .caller_fp = 0, .return_address = 8},
	.signal_frames = signal_frames,
	.signal_frame_count = FP_COUNT(signal_frames),
	.ends_in_call = ends_in_call,
};
