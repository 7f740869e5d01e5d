// A batch is a sequence of rows, each as five LEB128 numbers. Batches are only ever added to, so the last frames that
// a location was given are the ones that count.
#include "index/db/frame_rows.h"

#include "index/db/varint.h"

#define FIELDS 5
#define BATCH_SIZE (1 << 20)

struct frame_rows frame_rows_open(struct db *db)
{
	const char *table = "frame (location_id, depth, function_id, file_id, line)";
	return (struct frame_rows){db, db->is_packed ? NULL : bulk_create(db, table, FIELDS)};
}

static void store_batch(struct frame_rows *rows)
{
	if (rows->packed.count)
		db_run(rows->db, "INSERT INTO frame_batch VALUES (?)", db_blob(rows->packed.items, rows->packed.count));
	rows->packed.count = 0;
}

void frame_rows_add(struct frame_rows *rows, const struct frame_row *row)
{
	if (rows->plain) {
		BULK_ADD(rows->plain, row->location, row->depth, BULK_ID(row->function), BULK_ID(row->file),
				 BULK_ID(row->line));
		return;
	}
	uint32_t fields[FIELDS] = {row->location, row->depth, row->function, row->file, row->line};
	rows->packed.items = fp_array_reserve(rows->packed.items, &rows->packed.capacity,
										  rows->packed.count + (size_t)FIELDS * LONGEST_VARINT, 1);
	uint8_t *end = rows->packed.items + rows->packed.count;
	for (size_t i = 0; i < FIELDS; i++)
		end = put_varint(end, fields[i]);
	rows->packed.count = (size_t)(end - rows->packed.items);
	if (rows->packed.count >= BATCH_SIZE)
		store_batch(rows);
}

void frame_rows_replace(struct frame_rows *rows, int64_t location)
{
	if (rows->plain)
		db_run(rows->db, "DELETE FROM frame WHERE location_id = ?", db_int(location));
}

void frame_rows_close(struct frame_rows *rows)
{
	bulk_destroy(FP_MOVE(rows->plain));
	store_batch(rows);
	FP_ARRAY_FREE(&rows->packed);
}

static void scan_packed(struct db *db, frame_visitor *visit, void *context)
{
	FP_AUTO_ARRAY(struct frame_row) rows = {0};
	size_t locations = (size_t)db_run(db, "SELECT count(*) FROM location") + 1;
	FP_AUTO_FREE size_t *first_of = fp_alloc(locations, sizeof(size_t)); // index + 1
	FOR_EACH_ROW (stored, db, "SELECT packed FROM frame_batch")
		for (struct fp_cursor batch = fp_cursor_over(row_bytes(stored, 0), false); batch.left;) {
			uint32_t fields[FIELDS];
			for (size_t i = 0; i < FIELDS; i++)
				fields[i] = (uint32_t)read_varint(&batch);
			struct frame_row row = {fields[0], fields[1], fields[2], fields[3], fields[4]};
			FP_PUSH(&rows, row);
			if (batch.overrun || row.location >= locations)
				db_fail(db, "a damaged index: its frames cannot be read");
			else if (!row.depth)
				first_of[row.location] = rows.count;
		}
	for (size_t location = 1; location < locations; location++)
		for (size_t at = first_of[location]; at; at = at < rows.count && rows.items[at].depth ? at + 1 : 0)
			visit(context, &rows.items[at - 1]);
}

struct scan {
	frame_visitor *visit;
	void *context;
};

static void take_row(void *context, const int64_t *values)
{
	const struct scan *scan = context;
	scan->visit(scan->context, &(struct frame_row){db_id_of(values[0]), (uint32_t)values[1], db_id_of(values[2]),
												   db_id_of(values[3]), (uint32_t)values[4]});
}

void frame_rows_scan(struct db *db, frame_visitor *visit, void *context)
{
	if (db->is_packed)
		scan_packed(db, visit, context);
	else
		db_scan(db, "SELECT scan(location_id, depth, function_id, file_id, line) FROM frame", take_row,
				&(struct scan){visit, context});
}
