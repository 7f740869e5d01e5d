// Small string helpers, and making untrusted text safe to print.
#pragma once

#include <fieldprof/array.h>
#include <fieldprof/cursor.h>

typedef FP_ARRAY(const char *) string_list;

// Both accept NULL, which equals only NULL and sorts last.
bool text_equal(const char *a, const char *b);
int text_compare(const char *a, const char *b);
bool starts_with(const char *text, const char *prefix);
bool ends_with(const char *text, const char *suffix);
// What follows the last '/'.
const char *base_name(const char *path);
// Lower-case; NULL for no bytes.
char *hex_of(struct fp_bytes bytes);

// Valid UTF-8: each bad byte becomes U+FFFD. These need the UTF-8 locale that text_init sets.
void text_init(void);
char *text_valid(const char *text);
// As text_valid, and control characters (line ends, escapes, direction overrides) are spelt out as \xNN or \uNNNN.
char *text_printable(const char *text);
// Terminal columns taken by printable text.
size_t text_width(const char *text);
// The longest start of printable text that fits `columns`, in bytes.
size_t text_fitting(const char *text, size_t columns);
