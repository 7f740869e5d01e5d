#include "index/bulk.h"

#include "base/threads.h"

#define ROWS_PER_STATEMENT 100
#define ROWS_PER_BATCH 4000
#define BATCHES_BEHIND 64

struct batch {
	size_t rows;
	int64_t values[];
};

struct bulk {
	struct db *db;
	const char *into;
	size_t columns;
	sqlite3_stmt *many, *one;
	struct batch *batch;
	struct drain *drain;
};

static sqlite3_stmt *prepare(const struct bulk *bulk, size_t rows)
{
	sqlite3_str *text = sqlite3_str_new(NULL);
	// OR FAIL spares SQLite a statement journal.
	sqlite3_str_appendf(text, "INSERT OR FAIL INTO %s VALUES ", bulk->into);
	for (size_t row = 0; row < rows; row++) {
		sqlite3_str_appendall(text, row ? ",(?" : "(?");
		for (size_t column = 1; column < bulk->columns; column++)
			sqlite3_str_appendall(text, ",?");
		sqlite3_str_appendall(text, ")");
	}
	char *sql = sqlite3_str_finish(text);
	sqlite3_stmt *statement = NULL;
	if (sqlite3_prepare_v2(bulk->db->handle, sql, -1, &statement, NULL) != SQLITE_OK)
		db_fail(bulk->db, sqlite3_errmsg(bulk->db->handle));
	sqlite3_free(sql);
	return statement;
}

static void insert_batch(void *context, void *item)
{
	struct bulk *bulk = context;
	FP_AUTO_FREE struct batch *batch = item;
	const int64_t *value = batch->values;
	for (size_t left = batch->rows; left && !bulk->db->failure;) {
		size_t rows = left >= ROWS_PER_STATEMENT ? ROWS_PER_STATEMENT : 1;
		sqlite3_stmt **statement = rows > 1 ? &bulk->many : &bulk->one;
		if (!*statement)
			*statement = prepare(bulk, rows);
		for (int place = 1; *statement && place <= (int)(rows * bulk->columns); place++, value++) {
			if (*value == BULK_NULL)
				sqlite3_bind_null(*statement, place);
			else
				sqlite3_bind_int64(*statement, place, *value);
		}
		db_finish(bulk->db, *statement);
		left -= rows;
	}
}

struct bulk *bulk_create(struct db *db, const char *into, size_t columns, bool in_background)
{
	struct bulk *bulk = FP_NEW(struct bulk);
	*bulk = (struct bulk){.db = db, .into = into, .columns = columns};
	bulk->drain = in_background ? drain_create(insert_batch, bulk, BATCHES_BEHIND) : NULL;
	return bulk;
}

static void send_batch(struct bulk *bulk)
{
	if (bulk->drain)
		drain_put(bulk->drain, FP_MOVE(bulk->batch));
	else
		insert_batch(bulk, FP_MOVE(bulk->batch));
}

void bulk_add(struct bulk *bulk, const int64_t *values)
{
	if (!bulk->batch) {
		bulk->batch = fp_realloc(NULL, 1, sizeof(struct batch) + ROWS_PER_BATCH * bulk->columns * sizeof(*values));
		bulk->batch->rows = 0;
	}
	memcpy(bulk->batch->values + bulk->batch->rows * bulk->columns, values, bulk->columns * sizeof(*values));
	if (++bulk->batch->rows == ROWS_PER_BATCH)
		send_batch(bulk);
}

void bulk_destroy(struct bulk *bulk)
{
	if (!bulk)
		return;
	if (bulk->batch)
		send_batch(bulk);
	drain_destroy(bulk->drain);
	sqlite3_finalize(bulk->many);
	sqlite3_finalize(bulk->one);
	free(bulk);
}
