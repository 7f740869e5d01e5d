// Buffers rows and inserts them with multi-row statements.
#include "index/db/bulk.h"

#define ROWS_PER_STATEMENT 100

struct bulk {
	struct db *db;
	const char *into;
	size_t columns, rows;
	sqlite3_stmt *full;
	int64_t values[];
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

static void insert_rows(struct bulk *bulk, sqlite3_stmt *statement)
{
	for (int parameter = 0; statement && parameter < (int)(bulk->rows * bulk->columns); parameter++) {
		if (bulk->values[parameter] == BULK_NULL)
			sqlite3_bind_null(statement, parameter + 1);
		else
			sqlite3_bind_int64(statement, parameter + 1, bulk->values[parameter]);
	}
	db_finish(bulk->db, statement);
	bulk->rows = 0;
}

struct bulk *bulk_create(struct db *db, const char *into, size_t columns)
{
	struct bulk *bulk = fp_alloc(1, sizeof(struct bulk) + ROWS_PER_STATEMENT * columns * sizeof(int64_t));
	*bulk = (struct bulk){.db = db, .into = into, .columns = columns};
	return bulk;
}

void bulk_add(struct bulk *bulk, const int64_t *values)
{
	memcpy(bulk->values + bulk->rows * bulk->columns, values, bulk->columns * sizeof(*values));
	if (++bulk->rows < ROWS_PER_STATEMENT)
		return;
	if (!bulk->full)
		bulk->full = prepare(bulk, ROWS_PER_STATEMENT);
	insert_rows(bulk, bulk->full);
}

void bulk_destroy(struct bulk *bulk)
{
	if (!bulk)
		return;
	sqlite3_stmt *rest = bulk->rows ? prepare(bulk, bulk->rows) : NULL;
	insert_rows(bulk, rest);
	sqlite3_finalize(rest);
	sqlite3_finalize(bulk->full);
	free(bulk);
}
