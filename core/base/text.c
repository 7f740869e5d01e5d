// Implements string helpers, and makes untrusted text printable.
#include "base/text.h"

#include <fnmatch.h>
#include <locale.h>
#include <stdio.h>
#include <wchar.h>

bool text_equal(const char *a, const char *b)
{
	return text_compare(a, b) == 0;
}

int text_compare(const char *a, const char *b)
{
	if (a == b)
		return 0;
	return a && b ? strcmp(a, b) : !a - !b;
}

char *join_strings(const char *const *strings, size_t count, const char *separator)
{
	char *joined = NULL;
	size_t size;
	FILE *stream = open_memstream(&joined, &size);
	for (size_t i = 0; i < count; i++)
		fprintf(stream, "%s%s", i ? separator : "", strings[i]);
	fclose(stream);
	return joined;
}

bool text_matches_any(const char *const *globs, const char *text)
{
	for (; text && *globs; globs++)
		if (fnmatch(*globs, text, 0) == 0)
			return true;
	return false;
}

bool starts_with(const char *text, const char *prefix)
{
	return strncmp(text, prefix, strlen(prefix)) == 0;
}

bool ends_with(const char *text, const char *suffix)
{
	size_t length = strlen(text), suffix_length = strlen(suffix);
	return length >= suffix_length && strcmp(text + length - suffix_length, suffix) == 0;
}

const char *base_name(const char *path)
{
	const char *slash = strrchr(path, '/');
	return slash ? slash + 1 : path;
}

char *shell_word(const char *word)
{
	if (*word && !word[strspn(word, "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%")])
		return fp_strdup(word);
	char *quoted = fp_alloc(strlen(word) + 1, strlen("'\\''")), *end = stpcpy(quoted, "'");
	for (; *word; word++)
		end = *word == '\'' ? stpcpy(end, "'\\''") : mempcpy(end, word, 1);
	stpcpy(end, "'");
	return quoted;
}

char *hex_of(struct fp_bytes bytes)
{
	if (!bytes.size)
		return NULL;
	char *hex = fp_alloc(bytes.size * 2 + 1, 1);
	for (size_t i = 0; i < bytes.size; i++) {
		hex[i * 2] = "0123456789abcdef"[bytes.data[i] >> 4];
		hex[i * 2 + 1] = "0123456789abcdef"[bytes.data[i] & 15];
	}
	return hex;
}

void text_init(void)
{
	setlocale(LC_CTYPE, "C.UTF-8");
}

// Decodes one character of a non-empty string and returns its length; 0 for a bad byte.
static size_t decode(const char *text, wchar_t *character)
{
	mbstate_t state = {0};
	*character = (unsigned char)*text;
	size_t length = *character < 0x80 ? 1 : mbrtowc(character, text, 4, &state);
	return length <= 4 && *character <= 0x10ffff ? length : 0;
}

static bool is_control(wchar_t character)
{
	return character < 0x20 || (character >= 0x7f && character < 0xa0) ||
		   (character >= 0x2028 && character <= 0x202e) || (character >= 0x2066 && character <= 0x2069) ||
		   character == 0x200e || character == 0x200f || character == 0x61c;
}

static char *clean(const char *text, bool spell_controls)
{
	char *cleaned = fp_alloc(strlen(text) + 1, 4), *end = cleaned;
	while (*text) {
		wchar_t character;
		size_t length = decode(text, &character);
		if (!length)
			end = stpcpy(end, "\xef\xbf\xbd");
		else if (spell_controls && is_control(character))
			end += sprintf(end, character < 0x100 ? "\\x%02x" : "\\u%04x", (unsigned)character);
		else
			end = mempcpy(end, text, length);
		text += length ? length : 1;
	}
	return cleaned;
}

char *text_valid(const char *text)
{
	return clean(text, false);
}

char *text_printable(const char *text)
{
	return clean(text, true);
}

static size_t measure(const char *text, size_t limit, size_t *columns)
{
	size_t at = 0;
	for (*columns = 0; text[at];) {
		wchar_t character;
		size_t length = decode(text + at, &character);
		int width = length ? wcwidth(character) : 1;
		size_t grown = *columns + (width < 0 ? 1 : (size_t)width);
		if (grown > limit)
			break;
		*columns = grown;
		at += length ? length : 1;
	}
	return at;
}

size_t text_width(const char *text)
{
	size_t columns;
	measure(text, SIZE_MAX, &columns);
	return columns;
}

size_t text_fitting(const char *text, size_t columns)
{
	size_t used;
	return measure(text, columns, &used);
}

bool text_matches(const char *pattern, const char *text)
{
	return text && (strcmp(pattern, text) == 0 || fnmatch(pattern, text, 0) == 0);
}
