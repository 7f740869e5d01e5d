// A colour is ESC, '[', digits and semicolons, and a letter.
#include "common/plain_line.h"

#include <ctype.h>

#define ESCAPE 0x1b
#define NO_BREAK_SPACE "\xc2\xa0"

struct fp_cursor plain_line(struct fp_cursor line, line_buffer *buffer)
{
	if (!line.left || (!memchr(line.at, ESCAPE, line.left) && !fp_bytes_contain(fp_rest(&line), NO_BREAK_SPACE)))
		return line;
	buffer->count = 0;
	while (line.left) {
		uint8_t byte = fp_read_literal(&line, NO_BREAK_SPACE) ? ' ' : fp_read_u8(&line);
		if (byte != ESCAPE)
			FP_PUSH(buffer, byte);
		while (byte == ESCAPE && line.left && !isalpha(fp_read_u8(&line)))
			continue;
	}
	return fp_cursor_over((struct fp_bytes){buffer->items, buffer->count}, false);
}
