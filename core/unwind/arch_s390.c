// What the unwinder knows of s390x.
#include "unwind/arch.h"

#include <fieldprof/memory.h>

static bool ends_in_call(struct fp_cursor code)
{
	fp_skip(&code, 2);
	uint16_t long_form = fp_read_u16(&code), middle_form = fp_read_u16(&code), short_form = fp_read_u16(&code);
	return long_form == 0xc0e5 || middle_form == 0xa7e5 || (short_form & 0xfff0) == 0x0de0; // brasl, bras, basr
}

static const struct signal_frame signal_frames[] = {
	{{0x0a77}, 2, 1, 184, 192, 8, 16, NULL}, // svc 119
	{{0x0aad}, 2, 1, 344, 352, 8, 16, NULL}, // svc 173
};

const struct arch s390x_arch = {
	.word_size = 8,
	.sp = 15,
	.sp_from_return_slot = -112,
	.fp = 11,
	.link = 14,
	.cfa_above_sp = 160,
	.address_mask = UINT64_MAX,
	.signal_frames = signal_frames,
	.signal_frame_count = FP_COUNT(signal_frames),
	.ends_in_call = ends_in_call,
};
