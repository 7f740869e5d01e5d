// fp_skip_log_prefix does not serve here: it would take "app[142]: " for a journal's sender.
#include "log_line.h"

#include "common/text.h"

#include <time.h>

#define LONGEST_PREFIX 96
#define MICROSECOND_DIGITS 6

// Reads "2026-03-03T10:00:01", a fraction if there is one, and the zone.
static int64_t read_iso_time(struct fp_cursor line)
{
	char text[48] = "";
	struct tm parts = {0};
	if (line.left < sizeof("2026-03-03T10:00:01") || line.at[10] != 'T')
		return 0;
	memcpy(text, line.at, FP_MIN(line.left, sizeof(text) - 1));
	const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &parts);
	if (!rest || !strptime(rest + strspn(rest, ".,0123456789"), "%z", &parts))
		return 0;
	long zone = parts.tm_gmtoff;
	return timegm(&parts) - zone;
}

// Finds "[   12.345678]". A console may have a prompt, or a terminal's own stamp, in front of it.
static bool skip_uptime(struct log_line *line)
{
	struct fp_cursor rest = line->text;
	while (skip_past(&rest, "[") && line->text.left - rest.left < LONGEST_PREFIX) {
		uint64_t seconds, fraction;
		if (!fp_read_number(&rest, 10, &seconds) || !fp_read_literal(&rest, "."))
			continue;
		size_t before = rest.left;
		if (fp_read_number(&rest, 10, &fraction) && before - rest.left == MICROSECOND_DIGITS &&
			fp_read_literal(&rest, "]")) {
			line->uptime = seconds * 1000000 + fraction;
			line->text = rest;
			return true;
		}
	}
	return false;
}

// Skips a journal's "... HOST kernel: ", or the "LEVEL,SEQUENCE,MICROSECONDS,FLAGS;" of /dev/kmsg.
static bool skip_sender(struct log_line *line)
{
	struct fp_cursor rest = line->text;
	uint64_t number;
	bool is_record = fp_read_number(&rest, 10, &number) && fp_read_literal(&rest, ",") &&
					 fp_read_number(&rest, 10, &number) && fp_read_literal(&rest, ",") &&
					 fp_read_number(&rest, 10, &line->uptime);
	if (!skip_past(&rest, is_record ? ";" : " kernel: ") || line->text.left - rest.left > LONGEST_PREFIX)
		return false;
	line->text = rest;
	return true;
}

// Skips "<4>", "[ T812]", and the dates of `dmesg -T` and `dmesg --time-format iso`.
static void skip_decorations(struct log_line *line)
{
	for (struct fp_cursor rest = line->text;; line->text = rest) {
		uint64_t number;
		fp_skip_blanks(&rest);
		line->text = rest;
		if (fp_read_literal(&rest, "<") && fp_read_number(&rest, 10, &number) && fp_read_literal(&rest, ">"))
			continue;
		rest = line->text;
		if (read_iso_time(rest) && fp_read_token(&rest).size)
			continue;
		struct fp_cursor inside =
			fp_cursor_over(fp_read_literal(&rest, "[") ? fp_read_until(&rest, ']') : fp_bytes_of(""), false);
		fp_skip_blanks(&inside);
		bool is_date = fp_bytes_contain(fp_rest(&inside), ":");
		if (!is_date && !((fp_read_literal(&inside, "T") || fp_read_literal(&inside, "C")) &&
						  fp_read_number(&inside, 10, &number) && !inside.left))
			return;
	}
}

struct log_line read_log_line(struct fp_cursor text)
{
	struct log_line line = {text, .time = read_iso_time(text)};
	line.is_stamped = skip_uptime(&line);
	line.is_stamped |= skip_sender(&line);
	skip_decorations(&line);
	line.text = fp_cursor_over(fp_bytes_trim(fp_rest(&line.text)), false);
	return line;
}
