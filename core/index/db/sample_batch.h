// Samples and totals packed into batches, which is how the cache holds them. A row for each would cost about as much
// time as all the rest of an import. The cache is keyed by the executable, so this format may change at will.
#pragma once

#include "index/db/sample_rows.h"

#define ROWS_PER_BATCH 4096
// `kind` is an enum weight_table.
#define SAMPLE_BATCH_SCHEMA "CREATE TABLE batch (kind INTEGER NOT NULL, packed BLOB NOT NULL);"

// Stores up to ROWS_PER_BATCH rows.
void sample_batch_store(struct db *db, enum weight_table table, const struct weight_row *rows, size_t count);
// Visits the rows in the order of their import. Their ids are not checked.
void sample_batch_scan(struct db *db, enum weight_table table, weight_visitor *visit, void *context);
