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
