// Lines that people see as they are, such as charts and source excerpts: a table whose one column has no heading.
#pragma once

#include "common/document.h"

static inline struct table *document_add_lines(struct document *document, const char *title)
{
	struct table *table = document_add_table(document, NULL, title, LAYOUT_GRID);
	table->audience = FOR_PEOPLE;
	table_add_column(table, NULL, "", FOR_PEOPLE);
	return table;
}

static inline bool table_is_verbatim(const struct table *table)
{
	return table->columns.count == 1 && !*table->columns.items[0].heading;
}
