// Implements the bounds-checked cursor through which all untrusted bytes are read.
#include <fieldprof/cursor.h>
#include <fieldprof/memory.h>

#define LINE_PIECE 256

static bool is_blank(uint8_t byte)
{
	return byte == ' ' || byte == '\t' || byte == '\r';
}

uint64_t fp_read_uleb128(struct fp_cursor *cursor)
{
	uint64_t value = 0;
	for (unsigned shift = 0; shift < 64; shift += 7) {
		uint8_t byte = fp_read_u8(cursor);
		value |= (uint64_t)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	cursor->overrun = true;
	return 0;
}

struct fp_bytes fp_read_until(struct fp_cursor *cursor, uint8_t delimiter)
{
	const uint8_t *found = cursor->left ? memchr(cursor->at, delimiter, cursor->left) : NULL;
	struct fp_bytes bytes = fp_read_bytes(cursor, found ? (size_t)(found - cursor->at) : cursor->left);
	fp_skip(cursor, found != NULL);
	return bytes;
}

// Searches a piece at a time, so that a text with only one kind of line end is not searched to its end for the other.
static size_t line_length(const struct fp_cursor *cursor)
{
	for (size_t start = 0; start < cursor->left; start += LINE_PIECE) {
		const uint8_t *piece = cursor->at + start;
		size_t size = cursor->left - start < LINE_PIECE ? cursor->left - start : LINE_PIECE;
		const uint8_t *feed = memchr(piece, '\n', size),
					  *end = memchr(piece, '\r', feed ? (size_t)(feed - piece) : size);
		if (end || feed)
			return (size_t)((end ? end : feed) - cursor->at);
	}
	return cursor->left;
}

bool fp_read_line(struct fp_cursor *cursor, struct fp_cursor *line)
{
	if (!cursor->left)
		return false;
	*line = fp_cursor_over(fp_read_bytes(cursor, line_length(cursor)), false);
	// A serial console may double the CR.
	while (fp_read_literal(cursor, "\r"))
		continue;
	fp_read_literal(cursor, "\n");
	fp_read_literal(line, "\xef\xbb\xbf");
	return true;
}

void fp_skip_blanks(struct fp_cursor *cursor)
{
	while (cursor->left && is_blank(*cursor->at))
		fp_skip(cursor, 1);
}

struct fp_bytes fp_read_token(struct fp_cursor *cursor)
{
	fp_skip_blanks(cursor);
	size_t length = 0;
	while (length < cursor->left && !is_blank(cursor->at[length]))
		length++;
	return fp_read_bytes(cursor, length);
}

bool fp_read_literal(struct fp_cursor *cursor, const char *literal)
{
	if (!fp_bytes_start_with(fp_rest(cursor), literal))
		return false;
	fp_skip(cursor, strlen(literal));
	return true;
}

// Returns more than 15 for any other byte. A table has no branch to mispredict among mixed digits and letters.
static unsigned digit_value(uint8_t byte)
{
	static const uint8_t plus_one[256] = {['0'] = 1, 2,  3,  4,  5,  6,          7,  8,  9,  10, ['A'] = 11,
										  12,        13, 14, 15, 16, ['a'] = 11, 12, 13, 14, 15, 16};
	return plus_one[byte] - 1U;
}

bool fp_read_number(struct fp_cursor *cursor, unsigned base, uint64_t *number)
{
	struct fp_cursor digits = *cursor;
	fp_skip_blanks(&digits);
	if (base == 16 && digits.left > 2 && digits.at[0] == '0' && (digits.at[1] | 0x20) == 'x')
		fp_skip(&digits, 2);
	uint64_t value = 0;
	size_t length = 0;
	for (; length < digits.left && digit_value(digits.at[length]) < base; length++)
		if (__builtin_mul_overflow(value, base, &value) ||
			__builtin_add_overflow(value, digit_value(digits.at[length]), &value))
			return false;
	if (!length)
		return false;
	fp_skip(&digits, length);
	*cursor = digits;
	*number = value;
	return true;
}

bool fp_bytes_start_with(struct fp_bytes bytes, const char *prefix)
{
	// Most calls fail at the first byte, long before strlen and memcmp would have returned.
	for (size_t i = 0; prefix[i]; i++)
		if (i == bytes.size || bytes.data[i] != (uint8_t)prefix[i])
			return false;
	return true;
}

bool fp_bytes_equal(struct fp_bytes bytes, const char *text)
{
	return fp_bytes_start_with(bytes, text) && bytes.size == strlen(text);
}

bool fp_bytes_contain(struct fp_bytes bytes, const char *text)
{
	return bytes.size && memmem(bytes.data, bytes.size, text, strlen(text));
}

struct fp_bytes fp_bytes_trim(struct fp_bytes bytes)
{
	struct fp_cursor cursor = fp_cursor_over(bytes, false);
	fp_skip_blanks(&cursor);
	while (cursor.left && (is_blank(cursor.at[cursor.left - 1]) || cursor.at[cursor.left - 1] == '\n'))
		cursor.left--;
	return fp_rest(&cursor);
}

char *fp_bytes_dup(struct fp_bytes bytes)
{
	return fp_strndup((const char *)bytes.data, bytes.size);
}
