// Samples and totals as plain rows, which is how every index that a user keeps holds them.
#pragma once

#include "index/db/bulk.h"

enum weight_table { TABLE_OF_TOTALS, TABLE_OF_SAMPLES };

// A row of either table. Ids are the index's own, and 0 means none.
struct weight_row {
	uint32_t event, thread, stack;
	int32_t cpu; // -1 if not known
	uint64_t count, weight;
	int64_t time; // of a sample
};

typedef void weight_visitor(void *context, const struct weight_row *row);

// The rows reach the table when the result is destroyed.
struct bulk *sample_rows_open(struct db *db, enum weight_table table);
void sample_rows_add(struct bulk *rows, const struct weight_row *row);
// Visits the rows in the order of their import. Their ids are not checked.
void sample_rows_scan(struct db *db, enum weight_table table, weight_visitor *visit, void *context);
