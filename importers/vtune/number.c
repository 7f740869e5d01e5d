#include "number.h"

#include <fieldprof/memory.h>

#include <ctype.h>
#include <math.h>

static bool digit_is_next(const struct fp_cursor *cursor)
{
	return cursor->left && isdigit(*cursor->at);
}

// What can only separate thousands: spaces of several widths, and apostrophes.
static bool read_space(struct fp_cursor *cursor)
{
	static const char *const spaces[] = {" ", "\u00a0", "\u202f", "\u2009", "'", "\u2019"};
	for (size_t i = 0; i < FP_COUNT(spaces); i++)
		if (fp_read_literal(cursor, spaces[i]))
			return true;
	return false;
}

bool number_split(struct fp_bytes text, struct number *number)
{
	struct fp_cursor cursor = fp_cursor_over(text, false);
	for (struct fp_cursor ahead = cursor;; cursor = ahead) {
		if (!fp_read_literal(&ahead, ".") && !fp_read_literal(&ahead, ","))
			read_space(&ahead);
		if (!digit_is_next(&ahead))
			break;
		fp_skip(&ahead, 1);
	}
	*number = (struct number){.digits = {text.data, text.size - cursor.left}};
	uint64_t exponent = 0;
	if (fp_read_literal(&cursor, "e") || fp_read_literal(&cursor, "E")) {
		bool is_negative = !fp_read_literal(&cursor, "+") && fp_read_literal(&cursor, "-");
		if (!fp_read_number(&cursor, 10, &exponent) || exponent > 99)
			return false;
		number->exponent = is_negative ? -(int)exponent : (int)exponent;
	}
	read_space(&cursor);
	number->unit = fp_rest(&cursor);
	return number->digits.size;
}

uint8_t number_last_mark(const struct number *number)
{
	for (size_t i = number->digits.size; i--;)
		if (number->digits.data[i] == '.' || number->digits.data[i] == ',')
			return number->digits.data[i];
	return 0;
}

// Groups have three digits, but for the first, which does not start with 0.
static bool parse(const struct number *number, uint8_t decimal_mark, long double *value)
{
	struct fp_cursor cursor = fp_cursor_over(number->digits, false);
	size_t run = 0, groups = 0;
	*value = 0;
	while (cursor.left && *cursor.at != decimal_mark) {
		if (digit_is_next(&cursor)) {
			*value = *value * 10 + (fp_read_u8(&cursor) - '0');
			run++;
			continue;
		}
		if (!read_space(&cursor))
			fp_skip(&cursor, 1);
		if (groups++ ? run != 3 : run > 3 || *value == 0)
			return false;
		run = 0;
	}
	fp_skip(&cursor, cursor.left > 0);
	for (long double place = 10; digit_is_next(&cursor); place *= 10)
		*value += (fp_read_u8(&cursor) - '0') / place;
	return !cursor.left && (!groups || run == 3);
}

uint8_t number_decimal_mark(const struct number *number)
{
	long double value;
	bool fits_point = parse(number, '.', &value), fits_comma = parse(number, ',', &value);
	return fits_point == fits_comma ? 0 : fits_point ? '.' : ',';
}

bool number_value(const struct number *number, uint8_t decimal_mark, double scale, uint64_t *value)
{
	long double exact;
	if (!parse(number, decimal_mark, &exact))
		return false;
	exact *= scale * powl(10, number->exponent);
	*value = exact < 0x1p62L ? (uint64_t)(exact + 0.5L) : 0;
	return exact < 0x1p62L;
}

double nanoseconds_in(struct fp_bytes unit)
{
	static const struct {
		const char *name;
		double nanoseconds;
	} units[] = {{"", 1e9},     {"s", 1e9},       {"sec", 1e9},     {"ms", 1e6}, {"msec", 1e6}, {"us", 1e3},
				 {"usec", 1e3}, {"\u00b5s", 1e3}, {"\u03bcs", 1e3}, {"ns", 1},   {"nsec", 1}};
	for (size_t i = 0; i < FP_COUNT(units); i++)
		if (fp_bytes_equal(unit, units[i].name))
			return units[i].nanoseconds;
	return 0;
}
