// Writes a document as Markdown in which the user's text stays text.
#include "common/exporter.h"
#include "common/views/view_report.h"
#include "common/wording.h"

#include <ctype.h>

// Printable text, with all that Markdown could take for markup, a link or a mention escaped.
static void write_escaped(FILE *file, const char *text)
{
	for (const char *at = text; *at; at++) {
		bool is_inside_word = at > text && isalnum((unsigned char)at[-1]) && isalnum((unsigned char)at[1]);
		bool is_link = starts_with(at, "://") || (at - text >= 3 && strncasecmp(at - 3, "www.", 4) == 0);
		if (strchr("\\`*[]<>|&~#$@", *at) || (*at == '_' && !is_inside_word) || is_link)
			fputc('\\', file);
		fputc(*at, file);
	}
}

// Writes the part of a text that would make a paragraph a list, a rule or code, and returns the rest.
static const char *write_start(FILE *file, const char *text)
{
	text += strspn(text, " ");
	size_t digits = strspn(text, "0123456789");
	if (!text[digits] || !strchr(digits ? ".)" : "-+", text[digits]) || isalnum((unsigned char)text[digits + 1]))
		return text;
	fprintf(file, "%.*s\\", (int)digits, text);
	return text + digits;
}

static void write_line(FILE *file, const char *before, const char *text, const char *after)
{
	if (!text || (!*text && !*before))
		return;
	FP_AUTO_FREE char *printable = text_printable(text);
	fputs(before, file);
	write_escaped(file, write_start(file, printable));
	fputs(after, file);
}

static void write_cell(const struct output *output, const struct cell *cell, struct table_names *names)
{
	FP_AUTO_FREE char *text = cell_for_people(cell, names);
	write_escaped(output->file, text);
}

static bool has_column(const struct table *table, size_t column)
{
	return table->columns.items[column].audience & FOR_PEOPLE;
}

static void write_grid(const struct output *output, const struct table *table)
{
	FP_AUTO(table_names_deinit) struct table_names names;
	table_names_init(&names, table, output->full_names);
	FILE *file = output->file;
	for (size_t column = 0; column < table->columns.count; column++)
		if (has_column(table, column))
			write_line(file, "| ", table->columns.items[column].heading, " ");
	fputs("|\n", file);
	for (size_t column = 0; column < table->columns.count; column++)
		if (has_column(table, column))
			fputs(cell_is_numeric(table_cell(table, 0, column)) ? "|--:" : "|---", file);
	fputs("|\n", file);
	for (size_t row = 0; row < table_rows(table); row++) {
		for (size_t column = 0; column < table->columns.count; column++) {
			if (!has_column(table, column))
				continue;
			fputs("| ", file);
			bool is_indented = table->layout == LAYOUT_TREE && column == table->tree_column;
			for (uint32_t depth = 0; is_indented && depth < table->depths.items[row]; depth++)
				fputs("· ", file);
			write_cell(output, table_cell(table, row, column), &names);
			fputc(' ', file);
		}
		fputs("|\n", file);
	}
	fputc('\n', file);
}

static void write_records(const struct output *output, const struct table *table)
{
	FP_AUTO(table_names_deinit) struct table_names names;
	table_names_init(&names, table, output->full_names);
	for (size_t row = 0; row < table_rows(table); row++) {
		fputs(row ? "---\n\n" : "", output->file);
		for (size_t column = 0; column < table->columns.count; column++) {
			if (!has_column(table, column) || table_cell(table, row, column)->type == CELL_NULL)
				continue;
			write_line(output->file, "- **", table->columns.items[column].heading, ":** ");
			write_cell(output, table_cell(table, row, column), &names);
			fputc('\n', output->file);
		}
		fputc('\n', output->file);
	}
}

// The block is indented rather than fenced, since no text can end such a block early.
static void write_verbatim(const struct output *output, const struct table *table)
{
	FP_EACH (cell, &table->cells) {
		FP_AUTO_FREE char *line = cell_for_people(cell, NULL);
		fprintf(output->file, "%s%s\n", *line ? "    " : "", line);
	}
	fputc('\n', output->file);
}

static void write_document(const struct output *output, const struct document *document)
{
	FILE *file = output->file;
	write_line(file, "# ", document->title, "\n\n");
	write_line(file, "", document->subtitle, "\n\n");
	for (size_t i = 0; document->trust && i < document->trust->caveats.count; i++) {
		const struct caveat *caveat = &document->trust->caveats.items[i];
		FP_AUTO_FREE char *sentence = caveat_sentence(caveat);
		write_line(file, caveat->severity == FP_NOTE ? "> - " : "> - **Warning:** ", sentence, ".");
		write_line(file, " *Fix:* ", caveat->fix, ".");
		fputs(i + 1 < document->trust->caveats.count ? "\n" : "\n\n", file);
	}
	FP_EACH (slot, &document->tables) {
		const struct table *table = *slot;
		if (!table_is_shown(table))
			continue;
		write_line(file, "## ", table->title, "\n\n");
		if (table_is_verbatim(table))
			write_verbatim(output, table);
		else if (table_rows(table))
			(table->layout == LAYOUT_RECORDS ? write_records : write_grid)(output, table);
		FP_AUTO_FREE char *footnote = table_footnote(table);
		write_line(file, "", footnote, "\n\n");
	}
}

static struct fp_error *write_report(const struct output *output, const struct report *report)
{
	FP_AUTO(document_deinit) struct document document = {0};
	FP_TRY(view_report(&document, output->input_name, report, output->full_names));
	write_document(output, &document);
	return NULL;
}

const struct exporter markdown_exporter = {
	.name = "markdown",
	.summary = "for tickets and test logs",
	.extension = ".md",
	.holds_trust = true,
	.write_document = write_document,
	.write_report = write_report,
};
