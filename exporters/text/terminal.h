// Colours, truncates and wraps text for a terminal. The text must already be printable.
#pragma once

#include "common/exporter.h"

enum style { STYLE_PLAIN, STYLE_BOLD, STYLE_DIM, STYLE_RED, STYLE_YELLOW, STYLE_CYAN };

void put_styled(const struct output *output, enum style style, const char *text);
void put_spaces(const struct output *output, size_t count);
// Returns a copy of at most `columns`, with an ellipsis in the middle: both ends of a name tell most.
char *text_cut(const char *text, size_t columns);
// Makes `text` printable and writes it with a line end, breaking at spaces. The cursor is at column `indent`, where
// further lines start too.
void put_wrapped(const struct output *output, enum style style, size_t indent, const char *text);

// grid.c: tables and trees in aligned columns.
void write_grid(const struct output *output, const struct table *table);
