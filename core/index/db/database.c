// Runs cached statements on a database, and keeps the first failure.
#include "index/db/database.h"

#include "base/text.h"

void db_fail(struct db *db, const char *what)
{
	db->has_failed = true;
	if (!db->failure)
		db->failure = fp_error_new("%s: %s", db->name, what);
}

static const char *describe_failure(struct db *db, int status)
{
	if (status == SQLITE_CORRUPT)
		return "a damaged index: it is truncated or garbled; import its inputs again";
	// SQLite calls a full quota and a file size limit "disk I/O error".
	int cause = 0;
	if (status == SQLITE_IOERR)
		sqlite3_file_control(db->handle, "main", SQLITE_FCNTL_LAST_ERRNO, &cause);
	return cause ? strerror(cause) : sqlite3_errmsg(db->handle);
}

bool db_check(struct db *db, int status)
{
	bool is_good = status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE;
	db->is_garbled |= status == SQLITE_CORRUPT || status == SQLITE_NOTADB;
	if (!is_good)
		db_fail(db, describe_failure(db, status));
	return is_good;
}

void db_execute(struct db *db, const char *script)
{
	if (!db->failure)
		db_check(db, sqlite3_exec(db->handle, script, NULL, NULL, NULL));
}

void db_execute_rows(struct db *db, sqlite3_stmt *rows)
{
	// The statements may change the schema, so the query must have ended first.
	FP_AUTO(fp_strings_deinit) struct fp_strings statements = {0};
	while (db_step(db, rows))
		fp_strings_id(&statements, row_text(rows, 0));
	FP_EACH (statement, &statements.texts)
		db_execute(db, *statement);
}

struct fp_error *db_status(struct db *db)
{
	return FP_MOVE(db->failure);
}

void db_close(struct db **slot)
{
	struct db *db = FP_MOVE(*slot);
	if (!db)
		return;
	FP_EACH (statement, &db->prepared)
		sqlite3_finalize(*statement);
	sqlite3_close(db->handle);
	mapping_deinit(&db->mapping);
	FP_ARRAY_FREE(&db->prepared);
	fp_map_deinit(&db->prepared_by_text);
	fp_error_free(db->failure);
	free(db->name);
	free(db);
}

sqlite3_stmt *db_bind(struct db *db, const char *sql, const struct db_value *values, size_t count)
{
	if (db->failure)
		return NULL;
	uint32_t known = fp_map_get(&db->prepared_by_text, (uintptr_t)sql, 0);
	sqlite3_stmt *statement = known ? db->prepared.items[known - 1] : NULL;
	if (!known) {
		if (!db_check(db, sqlite3_prepare_v2(db->handle, sql, -1, &statement, NULL)))
			return NULL;
		FP_PUSH(&db->prepared, statement);
		*fp_map_at(&db->prepared_by_text, (uintptr_t)sql, 0) = (uint32_t)db->prepared.count;
	}
	sqlite3_reset(statement);
	for (int i = 0; i < (int)count; i++) {
		if (values[i].type == SQLITE_INTEGER)
			sqlite3_bind_int64(statement, i + 1, values[i].integer);
		else if (values[i].type == SQLITE_BLOB)
			sqlite3_bind_blob64(statement, i + 1, values[i].text, (uint64_t)values[i].integer, SQLITE_STATIC);
		else
			sqlite3_bind_text(statement, i + 1, values[i].text, -1, SQLITE_STATIC);
	}
	return statement;
}

bool db_step(struct db *db, sqlite3_stmt *statement)
{
	int status = statement && !db->failure ? sqlite3_step(statement) : SQLITE_DONE;
	return db_check(db, status) && status == SQLITE_ROW;
}

int64_t db_finish(struct db *db, sqlite3_stmt *statement)
{
	int64_t first = db_step(db, statement) ? row_int(statement, 0) : 0;
	sqlite3_reset(statement);
	return first;
}

static void scan_row(sqlite3_context *call, int count, sqlite3_value **columns)
{
	const struct db *db = sqlite3_user_data(call);
	int64_t values[DB_SCAN_COLUMNS];
	for (int i = 0; i < count && i < DB_SCAN_COLUMNS; i++)
		values[i] = sqlite3_value_int64(columns[i]);
	if (db->scan.visit)
		db->scan.visit(db->scan.context, values);
}

static void end_scan(sqlite3_context *call)
{
	sqlite3_result_null(call);
}

void db_scan(struct db *db, const char *sql, row_visitor *visit, void *context)
{
	// Registering a function expires every prepared statement, so it is done once.
	if (!db->can_scan)
		db->can_scan = db_check(db, sqlite3_create_function(db->handle, "scan", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, db,
															NULL, scan_row, end_scan));
	struct db_scan outer = db->scan;
	db->scan = (struct db_scan){visit, context};
	db_execute(db, sql);
	db->scan = outer;
}
