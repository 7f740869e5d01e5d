// Numbers the lines, and marks the frame's own.
#include "common/views/source_excerpt.h"

#include "common/wording.h"

#define EXCERPT_CONTEXT 2
#define LONGEST_SOURCE_LINE 200

void add_source_excerpt(struct document *document, struct table *table, struct sources *sources,
						const struct stack_frame *site)
{
	const struct source_text *text = sources && site->line ? sources_find(sources, site->file) : NULL;
	if (!text || site->line > text->lines.count)
		return;
	size_t last = FP_MIN(site->line + EXCERPT_CONTEXT, text->lines.count);
	table_add(table, cell_text(""));
	for (size_t number = FP_MAX(site->line, EXCERPT_CONTEXT + 1) - EXCERPT_CONTEXT; number <= last; number++) {
		FP_AUTO_FREE char *line = source_line_text(source_line(text, number), LONGEST_SOURCE_LINE);
		table_add(table, cell_text(document_text(document, "%s %5zu |%s%s", number == site->line ? ">" : " ", number,
												 *line ? " " : "", line)));
	}
}
