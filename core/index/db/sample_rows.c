// Inserts and scans the tables `total` and `sample`.
#include "index/db/sample_rows.h"

struct bulk *sample_rows_open(struct db *db, enum weight_table table)
{
	return table == TABLE_OF_SAMPLES
			   ? bulk_create(db, "sample (event_id, thread_id, cpu, stack_id, count, weight, time)", 7)
			   : bulk_create(db, "total (event_id, thread_id, cpu, stack_id, samples, weight)", 6);
}

void sample_rows_add(struct bulk *rows, const struct weight_row *row)
{
	// The table of totals takes all but the last value.
	BULK_ADD(rows, row->event, BULK_ID(row->thread), row->cpu < 0 ? BULK_NULL : row->cpu, BULK_ID(row->stack),
			 BULK_NUMBER(row->count), BULK_NUMBER(row->weight), BULK_NUMBER(row->time));
}

struct scan {
	weight_visitor *visit;
	void *context;
};

static void take_row(void *context, const int64_t *values)
{
	const struct scan *scan = context;
	scan->visit(scan->context, &(struct weight_row){db_id_of(values[0]), db_id_of(values[1]), db_id_of(values[2]),
													(int32_t)((uint64_t)values[3] - 1), (uint64_t)values[4],
													(uint64_t)values[5], values[6]});
}

void sample_rows_scan(struct db *db, enum weight_table table, weight_visitor *visit, void *context)
{
	db_scan(db,
			table == TABLE_OF_SAMPLES
				? "SELECT scan(event_id, thread_id, stack_id, cpu + 1, count, weight, time) FROM sample NOT INDEXED"
				: "SELECT scan(event_id, thread_id, stack_id, cpu + 1, samples, weight, 0) FROM total NOT INDEXED",
			take_row, &(struct scan){visit, context});
}
