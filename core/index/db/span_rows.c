// Stores and scans spans. In a packed batch each is a series of LEB128 numbers: its kind with a bit for each optional
// id that it has, its flags, thread, distance from the end before, length, CPU and priority, those ids, and a counter's
// value.
#include "index/db/span_rows.h"

#include "index/db/bulk.h"
#include "index/db/varint.h"

#include <fieldprof/feed.h>
#include <fieldprof/input.h>

#define MOST_FIELDS 12
#define KIND_BITS 4
#define BATCHES_AHEAD 8
// After so many batches, the pages of the index that were read are given back.
#define BATCHES_RESIDENT 256
// The start of the mapping was changed in memory, and must stay.
#define KEPT_OF_MAPPING 65536

static uint8_t *pack(uint8_t *end, const struct span *span, int64_t previous_end)
{
	const uint32_t ids[] = {span->label, span->interrupt, span->other, span->stack};
	unsigned head = span->kind;
	for (unsigned i = 0; i < FP_COUNT(ids); i++)
		head |= (unsigned)(ids[i] != 0) << (KIND_BITS + i);
	*end++ = (uint8_t)head;
	*end++ = span->flags;
	end = put_varint(end, span->thread);
	end = put_varint(end, (uint64_t)span->end - (uint64_t)previous_end);
	end = put_varint(end, (uint64_t)span->end - (uint64_t)span->start);
	end = put_varint(end, (uint64_t)(span->cpu + 1));
	end = put_varint(end, (uint64_t)(span->priority - FP_NO_PRIORITY));
	for (unsigned i = 0; i < FP_COUNT(ids); i++)
		end = ids[i] ? put_varint(end, ids[i]) : end;
	return span->kind == SPAN_COUNTER ? put_varint(end, (uint64_t)span->value) : end;
}

static inline uint32_t unpack_id(struct fp_cursor *packed, unsigned head, unsigned number)
{
	return head >> (KIND_BITS + number) & 1 ? (uint32_t)read_varint(packed) : 0;
}

static inline void unpack(struct fp_cursor *packed, struct span *span, int64_t previous_end)
{
	unsigned head = fp_read_u8(packed);
	span->kind = head & ((1 << KIND_BITS) - 1);
	span->flags = fp_read_u8(packed);
	span->thread = (uint32_t)read_varint(packed);
	span->end = (int64_t)((uint64_t)previous_end + read_varint(packed));
	span->start = (int64_t)((uint64_t)span->end - read_varint(packed));
	span->cpu = (int16_t)(read_varint(packed) - 1);
	span->priority = (int16_t)((int16_t)read_varint(packed) + FP_NO_PRIORITY);
	span->label = unpack_id(packed, head, 0);
	span->interrupt = unpack_id(packed, head, 1);
	span->other = unpack_id(packed, head, 2);
	span->stack = unpack_id(packed, head, 3);
	span->value = span->kind == SPAN_COUNTER ? (int64_t)read_varint(packed) : 0;
}

static void store_packed(struct db *db, const struct span_batch *batch)
{
	FP_AUTO_FREE uint8_t *packed = fp_realloc(NULL, batch->count, (size_t)MOST_FIELDS * LONGEST_VARINT);
	uint8_t *end = packed;
	for (size_t i = 0; i < batch->count; i++)
		end = pack(end, &batch->spans[i], i ? batch->spans[i - 1].end : 0);
	db_run(db, "INSERT INTO span_batch VALUES (?)", db_blob(packed, end - packed));
}

#define COLUMNS \
	"thread_id, kind, flags, time, duration, cpu, priority, label_id, interrupt_id, other_id, stack_id, value"

static void store_rows(struct db *db, const struct span_batch *batch)
{
	struct bulk *rows = bulk_create(db, "span (" COLUMNS ")", MOST_FIELDS);
	for (const struct span *span = batch->spans; span < batch->spans + batch->count; span++)
		BULK_ADD(rows, span->thread, span->kind, span->flags, span->start, span->end - span->start,
				 span->cpu < 0 ? BULK_NULL : span->cpu, span->priority == FP_NO_PRIORITY ? BULK_NULL : span->priority,
				 BULK_ID(span->label), BULK_ID(span->interrupt), BULK_ID(span->other), BULK_ID(span->stack),
				 span->kind == SPAN_COUNTER ? BULK_NUMBER(span->value) : BULK_NULL);
	bulk_destroy(rows);
}

struct span_batch *span_batch_create(void)
{
	struct span_batch *batch = fp_realloc(NULL, 1, sizeof(*batch));
	batch->count = 0;
	return batch;
}

void span_batch_store(struct db *db, const struct span_batch *batch)
{
	(db->is_packed ? store_packed : store_rows)(db, batch);
}

static void reverse(struct span_batch *batch)
{
	for (size_t i = 0; i < batch->count / 2; i++) {
		struct span early = batch->spans[i];
		batch->spans[i] = batch->spans[batch->count - 1 - i];
		batch->spans[batch->count - 1 - i] = early;
	}
}

static void release_pages(const struct db *db)
{
	struct fp_cursor pages = fp_cursor_over(db->mapping.bytes, false);
	fp_skip(&pages, KEPT_OF_MAPPING);
	fp_contents_drop(fp_rest(&pages));
}

struct span_reader {
	struct db *db;
	enum span_order order;
	sqlite3_stmt *rows;
	size_t batches;
	bool has_ended;
};

static void read_packed(struct span_reader *reader, struct span_batch *batch)
{
	reader->has_ended = !db_step(reader->db, reader->rows);
	if (reader->has_ended)
		return;
	struct fp_cursor packed = fp_cursor_over(row_bytes(reader->rows, 0), false);
	size_t count = 0;
	for (int64_t end = 0; packed.left && count < SPANS_PER_BATCH; end = batch->spans[count++].end)
		unpack(&packed, &batch->spans[count], end);
	if (packed.left || packed.overrun)
		db_fail(reader->db, "a damaged index: its trace cannot be read");
	else
		batch->count = count;
	if (reader->order == SPANS_BACKWARDS)
		reverse(batch);
	if (++reader->batches % BATCHES_RESIDENT == 0)
		release_pages(reader->db);
}

// An id that does not fit is damage, and must not alias a valid one.
static uint32_t id_at(sqlite3_stmt *row, int column)
{
	int64_t id = row_int(row, column);
	return (uint64_t)id <= UINT32_MAX ? (uint32_t)id : 0;
}

static void read_rows(struct span_reader *reader, struct span_batch *batch)
{
	sqlite3_stmt *row = reader->rows;
	while (batch->count < SPANS_PER_BATCH && !(reader->has_ended = !db_step(reader->db, row)))
		batch->spans[batch->count++] = (struct span){
			.thread = id_at(row, 0),
			.kind = (uint8_t)row_int(row, 1),
			.flags = (uint8_t)row_int(row, 2),
			.start = row_int(row, 3),
			.end = (int64_t)((uint64_t)row_int(row, 3) + (uint64_t)row_int(row, 4)),
			.cpu = (int16_t)row_int_or(row, 5, -1),
			.priority = (int16_t)row_int_or(row, 6, FP_NO_PRIORITY),
			.label = id_at(row, 7),
			.interrupt = id_at(row, 8),
			.other = id_at(row, 9),
			.stack = id_at(row, 10),
			.value = row_int(row, 11),
		};
}

static void *next_batch(void *context)
{
	struct span_reader *reader = context;
	if (reader->has_ended)
		return NULL;
	struct span_batch *batch = span_batch_create();
	(reader->db->is_packed ? read_packed : read_rows)(reader, batch);
	return batch;
}

static void discard_batch(void *context, void *batch)
{
	(void)context;
	free(batch);
}

static sqlite3_stmt *query_spans(struct db *db, enum span_order order)
{
	if (db->is_packed)
		return order == SPANS_BACKWARDS ? db_query(db, "SELECT packed FROM span_batch ORDER BY rowid DESC")
										: db_query(db, "SELECT packed FROM span_batch ORDER BY rowid");
	return order == SPANS_BACKWARDS ? db_query(db, "SELECT " COLUMNS " FROM span ORDER BY rowid DESC")
									: db_query(db, "SELECT " COLUMNS " FROM span ORDER BY rowid");
}

void span_batches_scan(struct db *db, enum span_order order, span_batch_visitor *visit, void *context)
{
	struct span_reader reader = {db, order, query_spans(db, order)};
	struct fp_feed *feed = fp_feed_create(next_batch, discard_batch, &reader, BATCHES_AHEAD);
	for (bool wants_more = true; wants_more;) {
		FP_AUTO_FREE struct span_batch *batch = fp_feed_next(feed);
		wants_more = batch && visit(context, batch);
	}
	fp_feed_destroy(feed);
	sqlite3_reset(reader.rows);
}
