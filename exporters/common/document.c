// Builds documents and their tables.
#include "common/document.h"

static void table_deinit(struct table *table)
{
	FP_ARRAY_FREE(&table->columns);
	FP_ARRAY_FREE(&table->cells);
	FP_ARRAY_FREE(&table->depths);
}

void document_deinit(struct document *document)
{
	table_deinit(&document->fields);
	FP_EACH (table, &document->owned) {
		table_deinit(*table);
		free(*table);
	}
	FP_ARRAY_FREE(&document->owned);
	FP_ARRAY_FREE(&document->tables);
	FP_ARRAY_FREE(&document->stated_caveats);
	fp_strings_deinit(&document->strings);
}

const char *document_keep(struct document *document, char *text)
{
	FP_AUTO_FREE char *owned = text;
	return fp_intern(&document->strings, owned);
}

void document_add_field(struct document *document, const char *key, struct cell value)
{
	table_add_column(&document->fields, key, NULL, FOR_SCRIPTS);
	table_add(&document->fields, value);
}

struct table *document_nested_table(struct document *document, enum layout layout)
{
	struct table *table = FP_NEW(struct table);
	table->layout = layout;
	table->audience = FOR_ALL;
	return *FP_PUSH(&document->owned, table);
}

struct table *document_add_table(struct document *document, const char *key, const char *title, enum layout layout)
{
	struct table *table = document_nested_table(document, layout);
	table->key = key;
	table->title = title;
	return *FP_PUSH(&document->tables, table);
}

struct table *document_add_lines(struct document *document, const char *title)
{
	struct table *table = document_add_table(document, NULL, title, LAYOUT_GRID);
	table->audience = FOR_PEOPLE;
	table_add_column(table, NULL, "", FOR_PEOPLE);
	return table;
}

bool table_is_verbatim(const struct table *table)
{
	return table->columns.count == 1 && !*table->columns.items[0].heading;
}

bool table_is_shown(const struct table *table)
{
	return (table->audience & FOR_PEOPLE) && (table_rows(table) || table->footnote);
}

void table_add_column(struct table *table, const char *key, const char *heading, enum audience audience)
{
	FP_PUSH(&table->columns, (struct column){key, heading ? heading : key, audience});
}

void table_add_columns(struct table *table, const struct column *columns, size_t count)
{
	for (size_t i = 0; i < count; i++)
		table_add_column(table, columns[i].key, columns[i].heading, columns[i].audience);
}

void table_add_keys(struct table *table, enum audience audience, const char *const *keys)
{
	for (; *keys; keys++)
		table_add_column(table, *keys, NULL, audience);
}

void table_add(struct table *table, struct cell cell)
{
	FP_PUSH(&table->cells, cell);
}

void table_add_cells(struct table *table, const struct cell *cells, size_t count)
{
	for (size_t i = 0; i < count; i++)
		table_add(table, cells[i]);
}

size_t table_rows(const struct table *table)
{
	return table->columns.count ? table->cells.count / table->columns.count : 0;
}

const struct cell *table_cell(const struct table *table, size_t row, size_t column)
{
	return &table->cells.items[row * table->columns.count + column];
}

char *table_footnote(const struct table *table)
{
	return table->footnote && table->hint ? fp_format("%s; %s", table->footnote, table->hint)
										  : fp_strdup(table->footnote);
}
