// Numbers as any locale writes them: 1695.957s, 1.695,957 s, 5,791,840, 40.9%.
#pragma once

#include <fieldprof/cursor.h>

struct number {
	struct fp_bytes digits; // with their marks
	struct fp_bytes unit;
	int exponent;
};

// False if `text` is no number that is zero or more.
bool number_split(struct fp_bytes text, struct number *number);
// '.' or ',' if the number shows which is the decimal mark; else 0, as for 12 and 1.234.
uint8_t number_decimal_mark(const struct number *number);
// The last '.' or ',' in it, or 0.
uint8_t number_last_mark(const struct number *number);
// The number times `scale`. False if it is not well formed with that decimal mark, or too large.
bool number_value(const struct number *number, uint8_t decimal_mark, double scale, uint64_t *value);
// Nanoseconds in one of `unit`; 0 if that is no unit of time. No unit means seconds.
double nanoseconds_in(struct fp_bytes unit);
