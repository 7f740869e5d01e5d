// Small jobs on text that several importers have.
#pragma once

#include <fieldprof/cursor.h>
#include <fieldprof/map.h>

// The length of the path up to and with its last '/'.
static inline size_t folder_length(const char *path)
{
	return (size_t)(basename(path) - path);
}

// Moves past the first `phrase`; stays put if there is none.
static inline bool skip_past(struct fp_cursor *cursor, const char *phrase)
{
	const uint8_t *found = cursor->left ? memmem(cursor->at, cursor->left, phrase, strlen(phrase)) : NULL;
	if (found)
		fp_skip(cursor, (size_t)(found - cursor->at) + strlen(phrase));
	return found;
}

// The table's copy of the bytes up to the first NUL.
static inline const char *intern_text(struct fp_strings *texts, struct fp_bytes bytes)
{
	return fp_strings_text(texts, fp_strings_add(texts, (const char *)bytes.data, bytes.size));
}

// Cuts the cursor off before the last `phrase`, and gives what followed that. Stays as it is if there is none.
static inline bool split_at_last(struct fp_cursor *cursor, const char *phrase, struct fp_cursor *after)
{
	struct fp_cursor rest = *cursor;
	if (!skip_past(&rest, phrase))
		return false;
	while (skip_past(&rest, phrase))
		continue;
	cursor->left -= rest.left + strlen(phrase);
	*after = rest;
	return true;
}

// Reads the number that follows the first `label` in the line.
static inline bool number_after(struct fp_cursor line, const char *label, unsigned base, uint64_t *number)
{
	return skip_past(&line, label) && fp_read_number(&line, base, number);
}

// Does what fp_read_number does in base 10, with an optional minus sign.
static inline bool read_signed_number(struct fp_cursor *cursor, int64_t *number)
{
	uint64_t magnitude;
	bool is_negative = fp_read_literal(cursor, "-");
	if (!fp_read_number(cursor, 10, &magnitude) || magnitude > INT64_MAX)
		return false;
	*number = is_negative ? -(int64_t)magnitude : (int64_t)magnitude;
	return true;
}
