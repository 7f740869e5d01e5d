// Small string helpers, and making untrusted text safe to print.
#pragma once

#include <fieldprof/array.h>
#include <fieldprof/cursor.h>

typedef FP_ARRAY(const char *) string_list;

// Both functions accept NULL, which equals only NULL and sorts last.
bool text_equal(const char *a, const char *b);
int text_compare(const char *a, const char *b);
// Returns the strings with `separator` between them. The caller frees the result.
char *join_strings(const char *const *strings, size_t count, const char *separator);
// Returns whether `text`, which may be NULL, equals the pattern or matches it as a glob.
bool text_matches(const char *pattern, const char *text);
// Returns whether `text`, which may be NULL, matches one of the globs. Their list ends with NULL.
bool text_matches_any(const char *const *globs, const char *text);
bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
// Returns what follows the last '/'.
const char *base_name(const char *path);
// Returns the word as a shell takes it, in quotes if it needs them. The caller frees the result.
char *shell_word(const char *word);
// Returns lower-case hex, or NULL if there are no bytes.
char *hex_of(struct fp_bytes bytes);

// text_valid replaces each byte that is not valid UTF-8 with U+FFFD. It needs the locale that text_init sets.
void text_init(void);
char *text_valid(const char *text);
// Does what text_valid does, and escapes control characters (line ends, escapes, direction overrides) as \xNN or
// \uNNNN.
char *text_printable(const char *text);
// Returns terminal columns taken by printable text.
size_t text_width(const char *text);
// Returns the longest start of printable text that fits `columns`, in bytes.
size_t text_fitting(const char *text, size_t columns);
