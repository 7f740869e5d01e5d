// Lays out annotated source lines and instructions.
#include "common/views/view_annotate.h"

#include "common/wording.h"

#define MAX_LINE_BYTES 1000

static struct table *add_table(struct document *document, const char *key, const char *title, enum audience audience,
							   const char *const *columns)
{
	struct table *table = document_add_table(document, key, title, LAYOUT_GRID);
	table->audience = audience;
	table_add_keys(table, audience, columns);
	return table;
}

#define COLUMNS(...) ((const char *const[]){__VA_ARGS__, NULL})

static struct cell blank(void)
{
	return cell_text("");
}

static struct cell share_or_blank(uint64_t weight, const struct selection *selection)
{
	return weight ? cell_share(weight, selection->weight) : blank();
}

static const char *exact_line(struct document *document, const struct source_text *text, size_t number)
{
	if (!text || number > text->lines.count)
		return NULL;
	return document_keep(document, fp_bytes_dup(source_line(text, number)));
}

static const char *shown_line(struct document *document, const struct source_text *text, size_t number)
{
	return text ? document_keep(document, source_line_text(source_line(text, number), MAX_LINE_BYTES)) : "";
}

static const char *remark_on(struct document *document, const struct annotated_file *file)
{
	if (!file->text)
		return "The source was not found: give it with --source DIR or --source-map OLD=NEW.";
	if (file->text->has_changed || file->is_too_short)
		return document_text(
			document, "warning: %s has changed since it was compiled (%s), so these may be the wrong lines.",
			file->text->found_at, file->text->has_changed ? "its checksum differs" : "it is too short");
	return document_text(document, "Source: %s", file->text->found_at);
}

static void add_listing(struct document *document, const struct selection *selection, const struct annotated_file *file,
						size_t context)
{
	const char *module = selection->profile->modules.items[file->module].path;
	double whole = (double)FP_MAX(selection->weight, 1);
	const char *title =
		document_text(document, "%s%s%s in %s: self %s, total %s", file->function ? file->function : "",
					  file->function ? ", " : "", file->path, module ? base_name(module) : "an unknown module",
					  format_share((double)file->self / whole).text, format_share((double)file->total / whole).text);
	struct table *table = add_table(document, NULL, title, FOR_PEOPLE, COLUMNS("self", "total", "line", "source"));
	table->footnote = remark_on(document, file);
	size_t last = file->text ? file->text->lines.count : 0, shown = 0;
	context = FP_MIN(context, last);
	FP_EACH (cost, &file->lines) {
		size_t first = FP_MAX(cost->line - FP_MIN(context, cost->line), shown + 1);
		size_t end = FP_MAX(FP_MIN(cost->line + context, last), cost->line);
		if (cost < FP_LAST(&file->lines))
			end = FP_MIN(end, cost[1].line - 1);
		if (shown && first > shown + 1 && file->text)
			TABLE_ADD_CELLS(table, blank(), blank(), blank(), cell_text("⋮"));
		for (size_t line = first; line <= end; line++)
			TABLE_ADD_CELLS(table, share_or_blank(line == cost->line ? cost->self : 0, selection),
							share_or_blank(line == cost->line ? cost->total : 0, selection), cell_number(line),
							cell_text(shown_line(document, file->text, line)));
		shown = end;
	}
}

static void add_footnote(struct document *document, const char *text)
{
	add_table(document, NULL, NULL, FOR_PEOPLE, COLUMNS(NULL))->footnote = text;
}

void view_annotation(struct document *document, const struct selection *selection, const struct annotation *annotation,
					 size_t context)
{
	struct table *lines =
		add_table(document, "lines", NULL, FOR_SCRIPTS,
				  COLUMNS("module", "function", "file", "line", "samples", "self", "total", "source"));
	struct table *files = add_table(document, "files", NULL, FOR_SCRIPTS,
									COLUMNS("module", "function", "file", "self", "total", "found_at", "changed"));
	FP_EACH (file, &annotation->files) {
		const char *module = selection->profile->modules.items[file->module].path;
		TABLE_ADD_CELLS(files, cell_text(module), cell_text(file->function), cell_text(file->path),
						cell_count(file->self), cell_count(file->total),
						cell_text(file->text ? fp_intern(&document->strings, file->text->found_at) : NULL),
						cell_flag(file->text && (file->text->has_changed || file->is_too_short)));
		FP_EACH (cost, &file->lines)
			TABLE_ADD_CELLS(lines, cell_text(module), cell_text(file->function), cell_text(file->path),
							cell_number(cost->line), cell_count(cost->samples), cell_count(cost->self),
							cell_count(cost->total), cell_text(exact_line(document, file->text, cost->line)));
		add_listing(document, selection, file, context);
	}
	document_add_field(document, "without_lines", cell_count(annotation->without_lines));
	document_add_field(document, "files_left_out", cell_count(annotation->left_out));
	if (annotation->left_out)
		add_footnote(document,
					 document_text(document, "%zu more with cost; --limit 0 shows all.", annotation->left_out));
	if (annotation->without_lines)
		add_footnote(document,
					 document_text(
						 document,
						 "%s of the cost has no source line; `fieldprof symbols` shows which modules lack debug files.",
						 format_share((double)annotation->without_lines / (double)selection->weight).text));
}

static void add_code_listing(struct document *document, const struct selection *selection,
							 const struct annotated_code *code, struct sources *sources, struct table *all)
{
	const char *module = selection->profile->modules.items[code->module].path;
	const char *title =
		document_text(document, "%s in %s", code->title, module ? base_name(module) : "an unknown module");
	struct table *table = add_table(document, NULL, title, FOR_PEOPLE, COLUMNS("self", "total", "address", "code"));
	table->footnote = code->lack ? document_text(document, "No code: %s.", code->lack) : NULL;
	FP_EACH (at, &code->instructions) {
		if (at->file && at->line &&
			(at == code->instructions.items || at[-1].file != at->file || at[-1].line != at->line)) {
			const struct source_text *text = source_of_module(selection->profile, sources, code->module, at->file);
			const char *line = shown_line(document, text, at->line);
			TABLE_ADD_CELLS(table, blank(), blank(), blank(),
							cell_text(document_text(document, "%s:%u%s%s", base_name(at->file), at->line,
													*line ? "  " : "", line + strspn(line, " "))));
			if (text && text->has_changed)
				table->footnote = remark_on(document, &(struct annotated_file){.text = text});
		}
		const char *address = document_text(document, "%#jx", (uintmax_t)at->address);
		TABLE_ADD_CELLS(table, share_or_blank(at->self, selection), share_or_blank(at->total, selection),
						cell_text(address), cell_text(document_text(document, "    %s", at->text)));
		TABLE_ADD_CELLS(all, cell_text(module), cell_text(code->function), cell_text(address),
						cell_text(fp_intern(&document->strings, at->text)),
						cell_text(fp_intern(&document->strings, at->file)),
						at->line ? cell_number(at->line) : cell_null, cell_count(at->samples), cell_count(at->self),
						cell_count(at->total));
	}
}

void view_code_annotation(struct document *document, const struct selection *selection,
						  const struct code_annotation *annotation, struct sources *sources)
{
	struct table *all =
		add_table(document, "instructions", NULL, FOR_SCRIPTS,
				  COLUMNS("module", "function", "address", "text", "file", "line", "samples", "self", "total"));
	struct table *functions =
		add_table(document, "functions", NULL, FOR_SCRIPTS, COLUMNS("module", "function", "reason"));
	FP_EACH (code, &annotation->functions) {
		add_code_listing(document, selection, code, sources, all);
		TABLE_ADD_CELLS(functions, cell_text(selection->profile->modules.items[code->module].path),
						cell_text(code->function), cell_text(code->lack));
	}
	if (!annotation->functions.count)
		add_footnote(document, "No function with cost has both a name and an address; `fieldprof symbols` shows why.");
	if (annotation->left_out)
		add_footnote(document,
					 document_text(document, "%zu more with cost; --limit 0 shows all.", annotation->left_out));
}
