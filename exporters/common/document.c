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
	fp_strings_deinit(&document->texts);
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

void table_add_column(struct table *table, const char *key, const char *heading, enum audience audience)
{
	FP_PUSH(&table->columns, (struct column){key, heading ? heading : key, audience});
}

void table_add(struct table *table, struct cell cell)
{
	FP_PUSH(&table->cells, cell);
}

size_t table_rows(const struct table *table)
{
	return table->columns.count ? table->cells.count / table->columns.count : 0;
}

const struct cell *table_cell(const struct table *table, size_t row, size_t column)
{
	return &table->cells.items[row * table->columns.count + column];
}
