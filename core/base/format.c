// Formats counts, amounts and shares as people read them.
#include "base/format.h"

#include <fieldprof/memory.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

struct formatted format_count(uint64_t count)
{
	struct formatted words;
	char digits[24], *end = words.text;
	int length = snprintf(digits, sizeof(digits), "%" PRIu64, count);
	for (int i = 0; i < length; i++) {
		if (i && (length - i) % 3 == 0)
			*end++ = ',';
		*end++ = digits[i];
	}
	*end = 0;
	return words;
}

// Halves go up, as in the page; printf alone would take them to the even digit.
static double rounded(double value, int decimals)
{
	double scale = pow(10, decimals);
	return round(value * scale) / scale;
}

struct formatted format_amount(uint64_t amount, enum fp_unit unit)
{
	static const char *const scales[][7] = {
		[FP_UNIT_COUNT] = {"", "k", "M", "G", "T", "P", "E"},
		[FP_UNIT_NANOSECONDS] = {"ns", "µs", "ms", "s"},
		[FP_UNIT_BYTES] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"},
	};
	if (unit == FP_UNIT_COUNT && amount < 10000)
		return format_count(amount);
	double value = (double)amount, step = unit == FP_UNIT_BYTES ? 1024 : 1000;
	size_t scale = 0;
	for (; value >= step - 0.5 && scale + 1 < FP_COUNT(scales[unit]) && scales[unit][scale + 1]; scale++)
		value /= step;
	struct formatted words = {"0"};
	int decimals = !scale || value >= 99.95 ? 0 : value >= 9.995 ? 1 : 2;
	if (amount)
		snprintf(words.text, sizeof(words.text), "%.*f %s", decimals, rounded(value, decimals), scales[unit][scale]);
	return words;
}

struct formatted format_share(double share)
{
	struct formatted words = {"<0.1%"};
	if (share <= 0 || share >= 0.0005)
		snprintf(words.text, sizeof(words.text), "%.1f%%", rounded(share * 100, 1));
	return words;
}

struct formatted format_percent(double share)
{
	struct formatted words = {"<1%"};
	double percent = rounded(share * 100, 0);
	if (percent >= 1)
		snprintf(words.text, sizeof(words.text), "%.0f%%", share < 1 ? fmin(percent, 99) : percent);
	return words;
}

uint64_t whole_amount(double amount)
{
	return amount > 0 ? (uint64_t)fmin(round(amount), 9e18) : 0;
}

struct formatted format_estimate(double amount, enum fp_unit unit)
{
	struct formatted words = format_amount(whole_amount(amount), unit);
	if (amount > 0 && amount < 9.5)
		snprintf(words.text, sizeof(words.text), "%.2g%s", amount,
				 unit == FP_UNIT_BYTES         ? " B"
				 : unit == FP_UNIT_NANOSECONDS ? " ns"
											   : "");
	return words;
}

struct formatted format_duration(double seconds)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = {{"years", 365.25 * 86400}, {"days", 86400}, {"hours", 3600}, {"minutes", 60}};
	struct formatted words = format_amount(whole_amount(seconds * 1e9), FP_UNIT_NANOSECONDS);
	for (size_t i = 0; i < FP_COUNT(units); i++) {
		double count = fmin(seconds / units[i].seconds, 1e12);
		if (count >= 2) {
			snprintf(words.text, sizeof(words.text), "%.*f %s", count < 9.95, rounded(count, count < 9.95),
					 units[i].name);
			break;
		}
	}
	return words;
}

bool parse_amount(const char *text, enum fp_unit unit, double *amount)
{
	static const struct {
		enum fp_unit unit;
		const char *suffix;
		double factor;
	} units[] = {{FP_UNIT_BYTES, "", 1},        {FP_UNIT_BYTES, "K", 1 << 10},    {FP_UNIT_BYTES, "M", 1 << 20},
				 {FP_UNIT_BYTES, "G", 1 << 30}, {FP_UNIT_NANOSECONDS, "ms", 1e6}, {FP_UNIT_NANOSECONDS, "s", 1e9},
				 {FP_UNIT_COUNT, "", 1}};
	char *end;
	double number = strtod(text, &end);
	for (size_t i = 0; end > text && number >= 0 && i < FP_COUNT(units); i++)
		if (units[i].unit == unit && strcasecmp(end, units[i].suffix) == 0) {
			*amount = number * units[i].factor;
			return true;
		}
	return false;
}
