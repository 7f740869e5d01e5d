// Writes a document as Markdown in which the user's text stays text.
#include "common/caveat_lines.h"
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

// A code span ends only at a run of backticks as long as the one that began it.
static void write_code(FILE *file, const char *text)
{
	size_t longest = 0;
	for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
		longest = FP_MAX(longest, strspn(at, "`"));
	FP_AUTO_FREE char *fence = memset(fp_alloc(longest + 2, 1), '`', longest + 1);
	fprintf(file, "%s%s%s%s%s", fence, longest ? " " : "", text, longest ? " " : "", fence);
}

static void write_list(const struct output *output, const struct table *table)
{
	for (size_t row = 0; row < table_rows(table); row++) {
		int indent = fprintf(output->file, "%zu. ", row + 1);
		FP_AUTO_FREE char *item = cell_for_people(table_cell(table, row, 0), NULL);
		write_line(output->file, "", item, "\n");
		for (size_t column = 1; column < table->columns.count; column++) {
			const struct cell *cell = table_cell(table, row, column);
			if (cell->type == CELL_NULL)
				continue;
			FP_AUTO_FREE char *text = cell_for_people(cell, NULL);
			fprintf(output->file, "%*s- %s: ", indent, "", table->columns.items[column].heading);
			(cell->type == CELL_COMMAND ? write_code : write_escaped)(output->file, text);
			fputc('\n', output->file);
		}
	}
	fputc('\n', output->file);
}

static void write_caveats(FILE *file, const struct document *document)
{
	FP_AUTO(caveat_lines_deinit) struct caveat_lines lines;
	caveat_lines_choose(document->trust, document->lists_all_caveats, &document->stated_caveats, &lines);
	FP_EACH (line, &lines.shown) {
		write_line(file, line->severity == FP_NOTE ? "> - " : "> - **Warning:** ", line->text, ".");
		write_line(file, " *Fix:* ", line->fix, ".");
		fputc('\n', file);
	}
	if (lines.rest)
		fprintf(file, "> - %s.\n", lines.rest);
	fputs(lines.shown.count || lines.rest ? "\n" : "", file);
}

static void write_document(const struct output *output, const struct document *document)
{
	FILE *file = output->file;
	write_line(file, "# ", document->title, "\n\n");
	write_line(file, "", document->subtitle, "\n\n");
	write_caveats(file, document);
	FP_EACH (slot, &document->tables) {
		const struct table *table = *slot;
		if (!table_is_shown(table))
			continue;
		write_line(file, "## ", table->title, "\n\n");
		if (table_is_verbatim(table))
			write_verbatim(output, table);
		else if (table->layout == LAYOUT_LIST)
			write_list(output, table);
		else if (table_rows(table))
			(table->layout == LAYOUT_RECORDS ? write_records : write_grid)(output, table);
		FP_AUTO_FREE char *footnote = table_footnote(table);
		write_line(file, "", footnote, "\n\n");
	}
}

static struct fp_error *write_report(const struct output *output, const struct report *report)
{
	FP_AUTO(document_deinit) struct document document = {.is_for_people = true};
	FP_TRY(view_report(&document, output->input_name, report, output->full_names));
	write_document(output, &document);
	return NULL;
}

const struct exporter markdown_exporter = {
	.name = "markdown",
	.summary = "for tickets and test logs",
	.extension = ".md",
	.is_for_people = true,
	.holds_trust = true,
	.write_document = write_document,
	.write_report = write_report,
};
