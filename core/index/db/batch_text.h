// Rows of numbers as JSON without spaces, [[1,2],[3,4]], which any SQLite can take apart. Some thousands to a table
// row are written and read many times faster than as rows of their own.
#pragma once

#include "index/db/database.h"

#define ROWS_PER_BATCH 4096
#define BATCH_FIELDS 7
#define LONGEST_FIELD 21

struct batch_text {
	size_t rows, length;
	char text[ROWS_PER_BATCH * (BATCH_FIELDS * LONGEST_FIELD + 2) + 2];
};

// Up to ROWS_PER_BATCH rows of up to BATCH_FIELDS fields.
void batch_text_add(struct batch_text *batch, const uint64_t *fields, size_t count);
// The text, of at least one row, valid until the next is added. That starts a new batch.
const char *batch_text_take(struct batch_text *batch);

// Visits the rows of a column's text. Fields are `count` long, and `base` is added to the last.
void batch_text_scan(struct db *db, sqlite3_stmt *row, int column, size_t count, int64_t base, row_visitor *visit,
					 void *context);
