// Writes a document's tables as CSV that is safe to open in a spreadsheet.
#include "common/exporter.h"

#include <inttypes.h>

static void write_text(FILE *file, const char *text)
{
	FP_AUTO_FREE char *printable = text_printable(text);
	// A spreadsheet would run these as formulas.
	char first = printable[strspn(printable, " ")];
	bool is_formula = first && strchr("=+-@", first), is_quoted = is_formula || strpbrk(printable, "\",;");
	fputs(is_formula ? "\"'" : is_quoted ? "\"" : "", file);
	for (const char *at = printable; *at; at++) {
		if (*at == '"')
			fputc('"', file);
		fputc(*at, file);
	}
	fputs(is_quoted ? "\"" : "", file);
}

static void write_cell(FILE *file, const struct cell *cell)
{
	switch (cell->type) {
	case CELL_NULL:
	case CELL_TABLE:
		break;
	case CELL_NUMBER:
	case CELL_CHANGE:
		fprintf(file, "%" PRId64, cell->number);
		break;
	case CELL_COUNT:
	case CELL_AMOUNT:
		fprintf(file, "%" PRIu64, (uint64_t)cell->number);
		break;
	case CELL_REAL:
	case CELL_SHARE:
		fprintf(file, "%.15g", cell->real);
		break;
	case CELL_FLAG:
		fputs(cell->number ? "true" : "false", file);
		break;
	default:
		write_text(file, cell->text);
	}
}

static bool is_written(const struct table *table, size_t column)
{
	return (table->columns.items[column].audience & FOR_SCRIPTS) &&
		   !(table_rows(table) && table_cell(table, 0, column)->type == CELL_TABLE);
}

// Row -1 is the header.
static void write_row(FILE *file, const struct table *table, ptrdiff_t row)
{
	const char *separator = table->layout == LAYOUT_TREE ? "," : "";
	if (table->layout == LAYOUT_TREE)
		write_cell(file, row < 0 ? &(struct cell){CELL_TEXT, .text = "depth"} : &cell_number(table->depths.items[row]));
	for (size_t column = 0; column < table->columns.count; column++) {
		if (!is_written(table, column))
			continue;
		fputs(separator, file);
		separator = ",";
		if (row < 0)
			write_text(file, table->columns.items[column].key);
		else
			write_cell(file, table_cell(table, (size_t)row, column));
	}
	fputc('\n', file);
}

// Where a command has several tables, an empty line stands between them.
static void write_document(const struct output *output, const struct document *document)
{
	const char *gap = "";
	FP_EACH (table, &document->tables) {
		if (!((*table)->audience & FOR_SCRIPTS))
			continue;
		fputs(gap, output->file);
		gap = "\n";
		for (ptrdiff_t row = -1; row < (ptrdiff_t)table_rows(*table); row++)
			write_row(output->file, *table, row);
	}
}

const struct exporter csv_exporter = {
	.name = "csv",
	.summary = "for spreadsheets; whole names and plain numbers",
	.extension = ".csv",
	.write_document = write_document,
};
