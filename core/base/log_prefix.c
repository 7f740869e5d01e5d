// Skips the time stamps and sender names that consoles and journals put in front of each line.
#include <fieldprof/cursor.h>

#include <ctype.h>

#define LONGEST_STAMP 40

// Consumes digits and bytes in `others`. Returns whether there was a digit and a byte of `telling` among them.
static bool read_stamp(struct fp_cursor *line, const char *others, const char *telling)
{
	bool has_digit = false, is_telling = false;
	for (size_t length = 0; line->left && length < LONGEST_STAMP; length++) {
		uint8_t byte = *line->at;
		if (!isdigit(byte) && (!byte || !strchr(others, byte)))
			break;
		has_digit |= isdigit(byte) != 0;
		is_telling |= strchr(telling, byte) != NULL;
		fp_skip(line, 1);
	}
	return has_digit && is_telling;
}

// Skips "Mar" or "Tue Mar".
static bool skip_date_names(struct fp_cursor *line)
{
	size_t count = 0;
	for (; count < 2 && line->left > 3 && isupper(*line->at) && line->at[3] == ' '; count++)
		fp_skip(line, 4);
	return count;
}

// Skips the kernel's "[   12.345678] ", or a terminal's "[2026-03-03 10:00:01.123] " or "[Tue Mar 03 10:00:01 2026] ".
static bool skip_bracketed_time(struct fp_cursor *line)
{
	struct fp_cursor rest = *line;
	if (!fp_read_literal(&rest, "["))
		return false;
	skip_date_names(&rest);
	if (!read_stamp(&rest, " .,:-+/TZ", ".:") || !fp_read_literal(&rest, "]"))
		return false;
	fp_read_literal(&rest, " ");
	*line = rest;
	return true;
}

// Skips "Mar 03 10:00:01" or "2026-03-03T10:00:01+0000".
static bool skip_date(struct fp_cursor *line)
{
	struct fp_cursor rest = *line;
	uint64_t day;
	if (skip_date_names(&rest) && (!fp_read_number(&rest, 10, &day) || !fp_read_literal(&rest, " ")))
		return false;
	if (!read_stamp(&rest, ".:-+TZ", ":"))
		return false;
	*line = rest;
	return true;
}

// Skips a sender such as "rover-7 sh[98]: ", which has up to `words` words before the program.
static bool skip_sender(struct fp_cursor *line, int words, const char *ending)
{
	struct fp_cursor rest = *line;
	for (size_t length = strlen(ending); words-- >= 0;) {
		struct fp_bytes word = fp_read_token(&rest);
		if (word.size > length && memcmp(word.data + word.size - length, ending, length) == 0) {
			fp_read_literal(&rest, " ");
			*line = rest;
			return true;
		}
	}
	return false;
}

void fp_skip_log_prefix(struct fp_cursor *line)
{
	bool has_time = false;
	while (skip_bracketed_time(line))
		has_time = true;
	struct fp_cursor rest = *line;
	// A syslog has the host or the year, and the priority, before the program.
	if (skip_date(&rest) && skip_sender(&rest, 2, ":"))
		*line = rest;
	else if (has_time)
		skip_sender(line, 1, "]:");
}
