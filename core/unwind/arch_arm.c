// What the unwinder knows of 32-bit ARM and Thumb.
#include "unwind/arch.h"

#include <fieldprof/memory.h>

static bool ends_in_call(struct fp_cursor code)
{
	uint32_t before = fp_read_u32(&code);
	struct fp_cursor halves = code;
	uint32_t arm = fp_read_u32(&code);
	uint16_t first = fp_read_u16(&halves), last = fp_read_u16(&halves);
	return ((first & 0xf800) == 0xf000 && (last & 0xc000) == 0xc000) ||            // Thumb bl, blx
		   (last & 0xff87) == 0x4780 ||                                            // Thumb blx rN
		   ((arm & 0x0f000000) == 0x0b000000 && arm >> 28 != 0xf) ||               // bl
		   (arm & 0xfe000000) == 0xfa000000 || (arm & 0x0ffffff0) == 0x012fff30 || // blx
		   (before & 0x0fffffff) == 0x01a0e00f;                                    // mov lr, pc; and a jump
}

// sigreturn and rt_sigreturn, each as ARM and as Thumb code.
static const struct signal_frame signal_frames[] = {
	{{0xe3a07077, 0xef000000}, 4, 2, 92, 32, 4, 15, NULL},
	{{0xe3a070ad, 0xef000000}, 4, 2, 220, 160, 4, 15, NULL},
	{{0xf04f, 0x0777, 0xdf00}, 2, 3, 92, 32, 4, 15, NULL},
	{{0xf04f, 0x07ad, 0xdf00}, 2, 3, 220, 160, 4, 15, NULL},
};

// There is no frame record: compilers and instruction sets each lay it out their own way.
const struct arch arm_arch = {
	.word_size = 4,
	.sp = 13,
	.sp_from_return_slot = 4,
	.fp = 11,
	.link = 14,
	.address_mask = UINT32_MAX - 1,
	.has_little_endian_code = true,
	.signal_frames = signal_frames,
	.signal_frame_count = FP_COUNT(signal_frames),
	.ends_in_call = ends_in_call,
};
