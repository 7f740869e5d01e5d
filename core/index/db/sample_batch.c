// A batch is a sequence of rows, each as seven LEB128 numbers. The last is the distance in time from the row before,
// in zigzag encoding.
#include "index/db/sample_batch.h"

#define FIELDS 7
#define LONGEST_NUMBER 10

static uint8_t *put_number(uint8_t *end, uint64_t value)
{
	for (; value >= 0x80; value >>= 7)
		*end++ = (uint8_t)(value | 0x80);
	*end++ = (uint8_t)value;
	return end;
}

void sample_batch_store(struct db *db, enum weight_table table, const struct weight_row *rows, size_t count)
{
	FP_AUTO_FREE uint8_t *packed = fp_realloc(NULL, count, (size_t)FIELDS * LONGEST_NUMBER);
	uint8_t *end = packed;
	uint64_t time = 0;
	for (const struct weight_row *row = rows; row < rows + count; row++) {
		uint64_t step = (uint64_t)row->time - time, zigzag = step << 1 ^ -(step >> 63);
		uint64_t fields[FIELDS] = {row->event, row->thread, row->stack, (uint32_t)row->cpu + 1U,
								   row->count, row->weight, zigzag};
		for (size_t i = 0; i < FIELDS; i++)
			end = put_number(end, fields[i]);
		time += step;
	}
	db_run(db, "INSERT INTO batch VALUES (?, ?)", db_int(table), db_blob(packed, end - packed));
}

// This is fp_read_uleb128, inlined: reports spend a fifth of their time here.
static inline uint64_t read_number(struct fp_cursor *batch)
{
	uint8_t byte = fp_read_u8(batch);
	uint64_t value = byte & 0x7f;
	for (unsigned shift = 7; (byte & 0x80) && shift < 64; shift += 7) {
		byte = fp_read_u8(batch);
		value |= (uint64_t)(byte & 0x7f) << shift;
	}
	return value;
}

void sample_batch_scan(struct db *db, enum weight_table table, weight_visitor *visit, void *context)
{
	FOR_EACH_ROW (stored, db, "SELECT packed FROM batch WHERE kind = ?", db_int(table)) {
		struct weight_row row = {0};
		for (struct fp_cursor batch = fp_cursor_over(row_bytes(stored, 0), false); batch.left;) {
			row.event = (uint32_t)read_number(&batch);
			row.thread = (uint32_t)read_number(&batch);
			row.stack = (uint32_t)read_number(&batch);
			row.cpu = (int32_t)(read_number(&batch) - 1);
			row.count = read_number(&batch);
			row.weight = read_number(&batch);
			uint64_t zigzag = read_number(&batch);
			row.time = (int64_t)((uint64_t)row.time + (zigzag >> 1 ^ -(zigzag & 1)));
			if (batch.overrun)
				db_fail(db, "a damaged index: its samples cannot be read");
			else
				visit(context, &row);
		}
	}
}
