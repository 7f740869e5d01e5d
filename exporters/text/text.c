// Writes a document as text for a terminal.
#include "common/caveat_lines.h"
#include "common/wording.h"
#include "text/terminal.h"

static void write_caveats(const struct output *output, const struct document *document)
{
	FP_AUTO(caveat_lines_deinit) struct caveat_lines lines;
	caveat_lines_choose(document->trust, document->lists_all_caveats, &document->stated_caveats, &lines);
	FP_EACH (line, &lines.shown) {
		FP_AUTO_FREE char *text = line->fix ? fp_format("%s; fix: %s", line->text, line->fix) : fp_strdup(line->text);
		bool is_note = line->severity == FP_NOTE;
		put_styled(output,
				   is_note                     ? STYLE_DIM
				   : line->severity == FP_LOSS ? STYLE_YELLOW
											   : STYLE_RED,
				   is_note ? "note:    " : "warning: ");
		put_wrapped(output, is_note ? STYLE_DIM : STYLE_PLAIN, strlen("warning: "), text);
	}
	if (lines.rest)
		put_wrapped(output, STYLE_DIM, 0, lines.rest);
}

static void write_list(const struct output *output, const struct table *table)
{
	for (size_t row = 0; row < table_rows(table); row++) {
		size_t indent = (size_t)fprintf(output->file, "%zu. ", row + 1);
		FP_AUTO_FREE char *item = cell_for_people(table_cell(table, row, 0), NULL);
		put_wrapped(output, STYLE_BOLD, indent, item);
		for (size_t i = 1; i < table->columns.count; i++) {
			const struct cell *cell = table_cell(table, row, i);
			if (cell->type == CELL_NULL)
				continue;
			FP_AUTO_FREE char *heading = fp_format("%s: ", table->columns.items[i].heading);
			FP_AUTO_FREE char *value = cell_for_people(cell, NULL);
			struct output unwrapped = {output->file, .has_colour = output->has_colour};
			put_spaces(output, indent);
			put_styled(output, STYLE_DIM, heading);
			put_wrapped(cell->type == CELL_COMMAND ? &unwrapped : output,
						cell->type == CELL_COMMAND ? STYLE_CYAN : STYLE_PLAIN, indent + text_width(heading), value);
		}
	}
}

static void write_records(const struct output *output, const struct table *table)
{
	size_t width = 0;
	FP_EACH (column, &table->columns)
		if (column->audience & FOR_PEOPLE)
			width = FP_MAX(width, text_width(column->heading) + 2);
	for (size_t row = 0; row < table_rows(table); row++) {
		fputs(row ? "\n" : "", output->file);
		for (size_t i = 0; i < table->columns.count; i++) {
			const struct cell *cell = table_cell(table, row, i);
			if (!(table->columns.items[i].audience & FOR_PEOPLE) || cell->type == CELL_NULL)
				continue;
			FP_AUTO_FREE char *heading = text_printable(table->columns.items[i].heading);
			FP_AUTO_FREE char *value = cell_for_people(cell, NULL);
			put_styled(output, STYLE_BOLD, heading);
			put_spaces(output, width - FP_MIN(text_width(heading), width - 1));
			put_wrapped(output, STYLE_PLAIN, width, value);
		}
	}
}

static void write_verbatim(const struct output *output, const struct table *table)
{
	FP_EACH (cell, &table->cells) {
		FP_AUTO_FREE char *line = cell_for_people(cell, NULL);
		put_styled(output, *line == '>' ? STYLE_YELLOW : STYLE_PLAIN, line);
		fputc('\n', output->file);
	}
}

static void write_document(const struct output *output, const struct document *document)
{
	if (document->title)
		put_wrapped(output, STYLE_BOLD, 0, document->title);
	if (document->subtitle)
		put_wrapped(output, STYLE_PLAIN, 0, document->subtitle);
	write_caveats(output, document);
	bool needs_gap = document->title != NULL;
	FP_EACH (slot, &document->tables) {
		const struct table *table = *slot;
		if (!table_is_shown(table))
			continue;
		fputs(needs_gap ? "\n" : "", output->file);
		needs_gap = true;
		if (table->title)
			put_wrapped(output, STYLE_BOLD, 0, table->title);
		if (table_is_verbatim(table))
			write_verbatim(output, table);
		else if (table->layout == LAYOUT_LIST)
			write_list(output, table);
		else if (table_rows(table))
			(table->layout == LAYOUT_RECORDS ? write_records : write_grid)(output, table);
		FP_AUTO_FREE char *footnote = table_footnote(table);
		if (footnote)
			put_wrapped(output, STYLE_DIM, 0, footnote);
	}
}

const struct exporter text_exporter = {
	.name = "text",
	.summary = "for reading",
	.extension = ".txt",
	.is_default = true,
	.is_for_people = true,
	.holds_trust = true,
	.write_document = write_document,
};
