#include "table.h"

#include <ctype.h>

#define MAX_LINES_BEFORE_HEADER 40
#define MAX_COLUMNS 1000

static bool read_line(struct fp_cursor *text, struct fp_cursor *line)
{
	if (!fp_read_line(text, line))
		return false;
	fp_skip_log_prefix(line);
	return true;
}

static size_t skip_spaces(struct fp_cursor *cursor)
{
	size_t count = 0;
	while (fp_read_literal(cursor, " "))
		count++;
	return count;
}

static struct fp_bytes read_up_to(struct fp_cursor *line, const char *delimiter)
{
	const uint8_t *found = line->left ? memmem(line->at, line->left, delimiter, strlen(delimiter)) : NULL;
	return fp_read_bytes(line, found ? (size_t)(found - line->at) : line->left);
}

// After the opening quote. Overruns if there is no closing one.
static struct fp_bytes read_quoted(struct fp_cursor *line)
{
	struct fp_bytes text = fp_rest(line);
	do
		read_up_to(line, "\"");
	while (fp_read_literal(line, "\"\""));
	text.size -= line->left;
	fp_skip(line, 1);
	return text;
}

// VTune indents in front of the opening quote, and a spreadsheet behind it.
static void split_delimited(struct fp_cursor line, const char *delimiter, struct row *row)
{
	do {
		size_t indent = skip_spaces(&line);
		bool is_quoted = fp_read_literal(&line, "\"");
		struct fp_cursor text = fp_cursor_over(is_quoted ? read_quoted(&line) : read_up_to(&line, delimiter), false);
		indent += skip_spaces(&text);
		FP_PUSH(&row->cells, (struct cell){fp_bytes_trim(fp_rest(&text)), is_quoted, indent});
		skip_spaces(&line);
	} while (fp_read_literal(&line, delimiter));
	row->is_malformed = line.left || line.overrun;
}

static void split_fixed(struct fp_cursor line, struct fp_bytes dashes, struct row *row)
{
	struct fp_cursor rule = fp_cursor_over(dashes, false);
	while (rule.left) {
		size_t gap = skip_spaces(&rule), width = read_up_to(&rule, " ").size;
		row->is_malformed |= fp_bytes_trim(fp_read_bytes(&line, FP_MIN(gap, line.left))).size > 0;
		struct fp_cursor text = fp_read_cursor(&line, FP_MIN(width, line.left), 1);
		size_t indent = skip_spaces(&text);
		if (width)
			FP_PUSH(&row->cells, (struct cell){fp_bytes_trim(fp_rest(&text)), false, indent});
	}
}

static void split(const struct table *table, struct fp_cursor line, struct row *row)
{
	row->cells.count = 0;
	row->is_malformed = false;
	if (table->rule.size)
		split_fixed(line, table->rule, row);
	else
		split_delimited(line, table->delimiter, row);
}

static bool is_rule(struct fp_bytes line)
{
	for (size_t i = 0; i < line.size; i++)
		if (line.data[i] != '-' && line.data[i] != ' ')
			return false;
	return fp_bytes_contain(line, "--");
}

static bool splits_as_header(struct table *table, struct fp_cursor line, bool (*is_key)(struct fp_bytes))
{
	split(table, line, &table->header);
	FP_EACH (cell, &table->header.cells)
		if (table->header.cells.count > 1 && table->header.cells.count <= MAX_COLUMNS && !table->header.is_malformed &&
			is_key(cell->text))
			return true;
	return false;
}

static bool may_delimit(uint8_t byte)
{
	return !isalnum(byte) && !strchr(" \"()", byte);
}

// Any string can be the delimiter, so each of the header's first runs of punctuation is tried. Titles hold colons.
static bool find_delimiter(struct table *table, struct fp_cursor line, bool (*is_key)(struct fp_bytes))
{
	for (int takes_colon = 0; takes_colon < 2; takes_colon++) {
		struct fp_cursor rest = line;
		for (int tried = 0; rest.left && tried < 8;) {
			size_t length = 0;
			while (length < rest.left && length < sizeof(table->delimiter) - 1 && may_delimit(rest.at[length]))
				length++;
			struct fp_bytes run = fp_read_bytes(&rest, FP_MAX(length, 1));
			if (!length || fp_bytes_equal(run, ":") != takes_colon)
				continue;
			tried++;
			memcpy(table->delimiter, run.data, length);
			table->delimiter[length] = 0;
			if (splits_as_header(table, line, is_key))
				return true;
		}
	}
	return false;
}

bool table_open(struct fp_bytes text, bool (*is_key)(struct fp_bytes title), struct table *table)
{
	*table = (struct table){.rest = fp_cursor_over(text, false)};
	struct fp_cursor line, next;
	while (table->line_number++ < MAX_LINES_BEFORE_HEADER && read_line(&table->rest, &line)) {
		struct fp_cursor ahead = table->rest;
		table->header_line = fp_rest(&line);
		table->rule = read_line(&ahead, &next) && is_rule(fp_rest(&next)) ? fp_rest(&next) : (struct fp_bytes){0};
		if (table->rule.size && splits_as_header(table, line, is_key))
			return true;
		table->rule = (struct fp_bytes){0};
		if (find_delimiter(table, line, is_key))
			return true;
	}
	return false;
}

void table_deinit(struct table *table)
{
	FP_ARRAY_FREE(&table->header.cells);
}

// Cells up to the last that holds something.
static size_t width_of(const struct row *row)
{
	size_t width = row->cells.count;
	while (width && !row->cells.items[width - 1].text.size)
		width--;
	return width;
}

bool table_next(struct table *table, struct row *row)
{
	for (struct fp_cursor line; read_line(&table->rest, &line);) {
		table->line_number++;
		bool is_header =
			line.left == table->header_line.size && memcmp(line.at, table->header_line.data, line.left) == 0;
		split(table, line, row);
		if (is_header || is_rule(fp_rest(&line)) || !width_of(row))
			continue;
		row->is_malformed |= width_of(row) > table->header.cells.count || row->cells.count < width_of(&table->header);
		while (row->cells.count < table->header.cells.count)
			FP_PUSH(&row->cells, (struct cell){.text = fp_bytes_of("")});
		return true;
	}
	return false;
}

char *cell_dup(struct cell cell)
{
	char *text = fp_bytes_dup(cell.text), *to = text;
	for (const char *from = text; *from; from++) {
		from += cell.is_quoted && from[0] == '"' && from[1] == '"';
		*to++ = *from;
	}
	*to = 0;
	return text;
}
