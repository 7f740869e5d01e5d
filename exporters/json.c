// Writes a document as JSON.
#include "common/exporter.h"
#include "common/json_writer.h"
#include "common/wording.h"

static void write_table(struct json *json, const char *key, const struct table *table);

static void write_cell(struct json *json, const char *key, const struct cell *cell)
{
	switch (cell->type) {
	case CELL_NULL:
		json_text(json, key, NULL);
		break;
	case CELL_NUMBER:
	case CELL_CHANGE:
		json_signed(json, key, cell->number);
		break;
	case CELL_COUNT:
	case CELL_AMOUNT:
		json_unsigned(json, key, (uint64_t)cell->number);
		break;
	case CELL_REAL:
	case CELL_SHARE:
		json_double(json, key, cell->real);
		break;
	case CELL_FLAG:
		json_flag(json, key, cell->number);
		break;
	case CELL_TABLE:
		write_table(json, key, cell->table);
		break;
	default:
		json_text(json, key, cell->text);
	}
}

static void write_members(struct json *json, const struct table *table, size_t row)
{
	for (size_t column = 0; column < table->columns.count; column++)
		if (table->columns.items[column].audience & FOR_SCRIPTS)
			write_cell(json, table->columns.items[column].key, table_cell(table, row, column));
}

// `key` names the first row.
static void write_rows(struct json *json, const char *key, const struct table *table)
{
	bool is_tree = table->layout == LAYOUT_TREE;
	size_t rows = table_rows(table);
	for (size_t row = 0; row < rows; row++) {
		json_break(json);
		json_open(json, row ? NULL : key, '{');
		write_members(json, table, row);
		if (!is_tree) {
			json_close(json, '}');
			continue;
		}
		json_open(json, "children", '[');
		uint32_t next_depth = row + 1 < rows ? table->depths.items[row + 1] : 0;
		for (uint32_t open = table->depths.items[row] + 1; open > next_depth; open--) {
			json_close(json, ']');
			json_close(json, '}');
		}
	}
}

static void write_table(struct json *json, const char *key, const struct table *table)
{
	if (table->layout == LAYOUT_OBJECT) {
		if (table_rows(table))
			write_rows(json, key, table);
		else
			json_text(json, key, NULL);
		return;
	}
	json_open(json, key, '[');
	if (table->layout != LAYOUT_VALUES)
		write_rows(json, NULL, table);
	else
		FP_EACH (cell, &table->cells)
			write_cell(json, NULL, cell);
	json_close(json, ']');
}

static bool holds_tree(const struct cell *field)
{
	return field->type == CELL_TABLE && field->table->layout == LAYOUT_TREE;
}

// A field that holds a tree is that tree's one root, or null.
static void write_fields(struct json *json, const struct table *fields)
{
	for (size_t column = 0; column < fields->columns.count; column++) {
		const char *key = fields->columns.items[column].key;
		const struct cell *field = table_cell(fields, 0, column);
		if (holds_tree(field) && table_rows(field->table))
			write_rows(json, key, field->table);
		else
			write_cell(json, key, holds_tree(field) ? &cell_null : field);
	}
}

static bool is_in_a_field(const struct document *document, const struct table *table)
{
	FP_EACH (field, &document->fields.cells)
		if (holds_tree(field) && field->table == table)
			return true;
	return false;
}

static void write_trust(struct json *json, const struct trust *trust)
{
	json_break(json);
	json_open(json, "trust", '{');
	json_flag(json, "complete", !trust->is_incomplete);
	json_double(json, "named_share", trust->named_share);
	json_double(json, "cut_share", trust->truncated_share);
	json_open(json, "caveats", '[');
	FP_EACH (caveat, &trust->caveats) {
		FP_AUTO_FREE char *sentence = caveat_sentence(caveat);
		json_break(json);
		json_open(json, NULL, '{');
		json_text(json, "kind", caveat->kind);
		json_text(json, "severity", severity_name(caveat->severity));
		write_cell(json, "share", caveat->share >= 0 ? &cell_real(caveat->share) : &cell_null);
		write_cell(json, "count", caveat->count ? &cell_count(caveat->count) : &cell_null);
		json_text(json, "what", sentence);
		json_text(json, "fix", caveat->fix);
		json_close(json, '}');
	}
	json_close(json, ']');
	json_close(json, '}');
}

static void write_left_out(struct json *json, const struct document *document)
{
	bool has_any = false;
	FP_EACH (owned, &document->owned) {
		const struct table *table = *owned;
		if (!table->left_out || !(table->audience & FOR_SCRIPTS))
			continue;
		if (!has_any) {
			json_break(json);
			json_open(json, "left_out", '[');
		}
		has_any = true;
		json_open(json, NULL, '{');
		json_text(json, "of", table->key);
		json_unsigned(json, "count", table->left_out);
		json_text(json, "to_get_more", table->hint);
		json_close(json, '}');
	}
	if (has_any)
		json_close(json, ']');
}

static void write_document(const struct output *output, const struct document *document)
{
	struct json json = {.file = output->file};
	json_open(&json, NULL, '{');
	write_fields(&json, &document->fields);
	if (document->trust)
		write_trust(&json, document->trust);
	FP_EACH (table, &document->tables)
		if (((*table)->audience & FOR_SCRIPTS) && !is_in_a_field(document, *table)) {
			json_break(&json);
			write_table(&json, (*table)->key, *table);
		}
	write_left_out(&json, document);
	json_close(&json, '}');
	fputc('\n', output->file);
}

const struct exporter json_exporter = {
	.name = "json",
	.summary = "for scripts; keys keep their meaning",
	.extension = ".json",
	.holds_trust = true,
	.write_document = write_document,
};
