// The rare part of loading from a frame, kept apart so that the common one is inlined.
#include "unwind/rule.h"

bool frame_load_elsewhere(struct frame_state *frame, uint64_t address, uint64_t *value)
{
	struct fp_bytes dumped = frame->memory ? frame->memory->from(frame->memory, address) : fp_bytes_of("");
	struct fp_cursor cursor = fp_cursor_over(dumped, frame->stack.big_endian);
	*value = fp_read_word(&cursor, frame->arch->word_size);
	if (cursor.overrun && address >= frame->stack_start)
		frame->ran_off_copy = true;
	return !cursor.overrun;
}
