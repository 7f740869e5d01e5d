// A batch is a sequence of rows, each as seven LEB128 numbers. The last is the distance in time from the row before,
// in zigzag encoding.
#include "index/db/sample_batch.h"

#include "index/db/varint.h"

#define FIELDS 7

void sample_batch_store(struct db *db, enum weight_table table, const struct weight_row *rows, size_t count)
{
	FP_AUTO_FREE uint8_t *packed = fp_realloc(NULL, count, (size_t)FIELDS * LONGEST_VARINT);
	uint8_t *end = packed;
	uint64_t time = 0;
	for (const struct weight_row *row = rows; row < rows + count; row++) {
		uint64_t step = (uint64_t)row->time - time, zigzag = step << 1 ^ -(step >> 63);
		uint64_t fields[FIELDS] = {row->event, row->thread, row->stack, (uint32_t)row->cpu + 1U,
								   row->count, row->weight, zigzag};
		for (size_t i = 0; i < FIELDS; i++)
			end = put_varint(end, fields[i]);
		time += step;
	}
	db_run(db, "INSERT INTO batch VALUES (?, ?)", db_int(table), db_blob(packed, end - packed));
}

void sample_batch_scan(struct db *db, enum weight_table table, weight_visitor *visit, void *context)
{
	FOR_EACH_ROW (stored, db, "SELECT packed FROM batch WHERE kind = ?", db_int(table)) {
		struct weight_row row = {0};
		for (struct fp_cursor batch = fp_cursor_over(row_bytes(stored, 0), false); batch.left;) {
			row.event = (uint32_t)read_varint(&batch);
			row.thread = (uint32_t)read_varint(&batch);
			row.stack = (uint32_t)read_varint(&batch);
			row.cpu = (int32_t)(read_varint(&batch) - 1);
			row.count = read_varint(&batch);
			row.weight = read_varint(&batch);
			uint64_t zigzag = read_varint(&batch);
			row.time = (int64_t)((uint64_t)row.time + (zigzag >> 1 ^ -(zigzag & 1)));
			if (batch.overrun)
				db_fail(db, "a damaged index: its samples cannot be read");
			else
				visit(context, &row);
		}
	}
}
