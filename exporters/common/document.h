// What a command has to say, in a shape that text, Markdown, CSV and JSON can all write.
#pragma once

#include "analysis/trust.h"

enum cell_type {
	CELL_NULL,
	CELL_TEXT,
	CELL_FUNCTION, // people see it shortened
	CELL_COMMAND,  // a command line, which is never wrapped
	CELL_PATH,     // people see its last component
	CELL_NUMBER,   // an id or a line: no separators
	CELL_COUNT,    // people see every digit
	CELL_AMOUNT,   // in `unit`; people see it rounded
	CELL_CHANGE,   // of an amount, with its sign
	CELL_REAL,
	CELL_SHARE, // from 0 to 1
	CELL_FLAG,
	CELL_TABLE, // nested; only JSON writes it
};

// Texts are borrowed: from the profile, or from document_text.
struct cell {
	enum cell_type type;
	enum fp_unit unit;
	union {
		const char *text;
		int64_t number;
		double real;
		const struct table *table;
	};
	const char *remark; // people see it after the value, or in place of a missing one
};

// Text and Markdown are for people; CSV and JSON are for scripts.
enum audience { FOR_NOBODY, FOR_PEOPLE, FOR_SCRIPTS, FOR_ALL = FOR_PEOPLE | FOR_SCRIPTS };

struct column {
	const char *key;     // in JSON and CSV
	const char *heading; // for people; NULL shows the key
	enum audience audience;
};

enum layout {
	LAYOUT_GRID,
	LAYOUT_TREE,    // rows have depths; JSON nests them as "children", and people see them in the column `tree_column`
	LAYOUT_RECORDS, // people see each row as lines of heading and value
	LAYOUT_LIST,    // people see each row as a numbered item: its first cell, and under that the others as in a record
	LAYOUT_VALUES,  // one column, which JSON writes as a plain array
	LAYOUT_OBJECT,  // nested, with at most one row, which JSON writes as an object or as null
};

struct table {
	const char *key, *title; // the title may be NULL
	enum audience audience;
	enum layout layout;
	size_t tree_column;
	FP_ARRAY(struct column) columns;
	FP_ARRAY(struct cell) cells; // row by row
	FP_ARRAY(uint32_t) depths;
	size_t left_out;      // rows that a limit kept out
	const char *footnote; // for people
	const char *hint;     // options that show more, such as "--limit 0 shows all"; it follows the footnote
};

struct document {
	const char *title, *subtitle;
	bool is_for_people;         // it is going to be written as text or Markdown, so views may fold and merge
	bool lists_all_caveats;     // else people see only those that could change the answer
	string_list stated_caveats; // the kinds of caveat that the tables state already
	struct table fields;        // one row; JSON has them at its top level
	const struct trust *trust;  // or NULL
	FP_ARRAY(struct table *) tables;
	FP_ARRAY(struct table *) owned; // those and the nested ones
	struct fp_strings strings;
};

void document_deinit(struct document *document);
// Returns a copy that lives as long as the document.
#define document_text(document, ...) fp_intern_format(&(document)->strings, __VA_ARGS__)
// Does the same as document_text, and frees `text`.
const char *document_keep(struct document *document, char *text);
void document_add_field(struct document *document, const char *key, struct cell value);
struct table *document_add_table(struct document *document, const char *key, const char *title, enum layout layout);
// Adds a table that is written only where a CELL_TABLE refers to it.
struct table *document_nested_table(struct document *document, enum layout layout);
// Adds a table for lines that people see as they are, such as charts and source excerpts. Its one column has no
// heading.
struct table *document_add_lines(struct document *document, const char *title);
bool table_is_verbatim(const struct table *table);
// Returns whether text and Markdown have anything to write for it.
bool table_is_shown(const struct table *table);
// Returns the footnote with its hint, or NULL. The caller frees it.
char *table_footnote(const struct table *table);

// All columns come before the first cell.
void table_add_column(struct table *table, const char *key, const char *heading, enum audience audience);
void table_add_columns(struct table *table, const struct column *columns, size_t count);
// Columns that are headed by their keys.
#define TABLE_ADD_KEYS(table, audience, ...) \
	table_add_keys((table), (audience), (const char *const[]){__VA_ARGS__, NULL})
void table_add_keys(struct table *table, enum audience audience, const char *const *keys);
void table_add(struct table *table, struct cell cell);
#define TABLE_ADD_CELLS(table, ...) \
	table_add_cells((table), (const struct cell[]){__VA_ARGS__}, FP_COUNT(((const struct cell[]){__VA_ARGS__})))
void table_add_cells(struct table *table, const struct cell *cells, size_t count);
size_t table_rows(const struct table *table);
const struct cell *table_cell(const struct table *table, size_t row, size_t column);

static inline struct cell typed_text(enum cell_type type, const char *text)
{
	return (struct cell){.type = text ? type : CELL_NULL, .text = text};
}

#define cell_text(text) typed_text(CELL_TEXT, (text))
#define cell_function(text) typed_text(CELL_FUNCTION, (text))
#define cell_command(text) typed_text(CELL_COMMAND, (text))
#define cell_path(text) typed_text(CELL_PATH, (text))
#define cell_null ((struct cell){.type = CELL_NULL})
#define cell_number(value) ((struct cell){.type = CELL_NUMBER, .number = (int64_t)(value)})
#define cell_amount(value, in_unit) ((struct cell){.type = CELL_AMOUNT, .unit = (in_unit), .number = (int64_t)(value)})
#define cell_count(value) ((struct cell){.type = CELL_COUNT, .number = (int64_t)(value)})
#define cell_real(value) ((struct cell){.type = CELL_REAL, .real = (value)})
#define cell_flag(value) ((struct cell){.type = CELL_FLAG, .number = (value) != 0})
#define cell_table(value) ((struct cell){.type = CELL_TABLE, .table = (value)})

static inline struct cell cell_share(uint64_t part, uint64_t whole)
{
	return (struct cell){.type = CELL_SHARE, .real = whole ? (double)part / (double)whole : 0};
}
