#include "index/database.h"

#include "base/blob.h"
#include "base/embed.h"
#include "base/version.h"

// "FPRF"
#define APPLICATION_ID 0x46505246

EMBED(index_schema, "core/index/schema.sql");

void db_fail(struct db *db, const char *what)
{
	db->has_failed = true;
	if (!db->failure)
		db->failure = fp_error_new("%s: %s", db->name, what);
}

static bool check(struct db *db, int status)
{
	bool is_good = status == SQLITE_OK || status == SQLITE_ROW || status == SQLITE_DONE;
	if (!is_good)
		db_fail(db, sqlite3_errmsg(db->handle));
	return is_good;
}

struct fp_error *db_status(struct db *db)
{
	return FP_MOVE(db->failure);
}

bool db_is_database(const char *path)
{
	static const char magic[] = "SQLite format 3";
	uint8_t head[sizeof(magic)];
	size_t got;
	fp_error_free(blob_read(&(struct blob){.path = path, .size = sizeof(head)}, 0, head, sizeof(head), &got));
	return fp_bytes_start_with((struct fp_bytes){head, got}, magic);
}

static struct db *connect_to(const char *path, const char *name, int flags)
{
	struct db *db = FP_NEW(struct db);
	db->name = fp_strdup(name);
	// Without the "./", SQLite would take some names for URIs or for ":memory:".
	FP_AUTO_FREE char *plain = fp_format("%s%s", *path && *path != '/' ? "./" : "", path);
	if (check(db, sqlite3_open_v2(plain, &db->handle, flags | SQLITE_OPEN_NOMUTEX, NULL))) {
		sqlite3_db_config(db->handle, SQLITE_DBCONFIG_ENABLE_TRIGGER, 0, NULL);
		sqlite3_limit(db->handle, SQLITE_LIMIT_ATTACHED, 0);
	}
	return db;
}

static void execute(struct db *db, const char *script)
{
	if (!db->failure)
		check(db, sqlite3_exec(db->handle, script, NULL, NULL, NULL));
}

static void check_format(struct db *db)
{
	int64_t application = db_run(db, "PRAGMA application_id"), format = db_run(db, "PRAGMA user_version");
	FP_AUTO_FREE char *newer =
		fp_format("an index of format %jd, from a newer fieldprof; this one reads up to format %d", (intmax_t)format,
				  INDEX_FORMAT);
	if (application != APPLICATION_ID || format < 1)
		db_fail(db, "an SQLite database, but no fieldprof index");
	else if (format > INDEX_FORMAT)
		db_fail(db, newer);
	// A view in a table's place could compute for ever.
	else if (db_run(db,
					"SELECT count(*) FROM sqlite_schema WHERE (type = 'view' AND name NOT LIKE '%s') OR rootpage = 0 "
					"AND type = 'table'"))
		db_fail(db, "a damaged index: its tables are not fieldprof's");
}

static struct fp_error *hand_over(struct db *db, struct db **result)
{
	struct fp_error *error = db_status(db);
	if (error)
		db_close(&db);
	*result = db;
	return error;
}

struct fp_error *db_open(const char *path, const char *name, struct db **result)
{
	struct db *db = connect_to(path, name, SQLITE_OPEN_READONLY);
	if (!db->failure)
		sqlite3_db_config(db->handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	execute(db, "PRAGMA cell_size_check = ON; PRAGMA mmap_size = 2000000000");
	check_format(db);
	return hand_over(db, result);
}

struct fp_error *db_open_draft(const char *path, const char *name, struct db **result)
{
	struct db *db = connect_to(path, name, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
	execute(db, "PRAGMA page_size = 16384; PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF");
	if (!db_run(db, "SELECT count(*) FROM sqlite_schema")) {
		FP_AUTO_FREE char *script =
			fp_format("BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d;\n%s\nCOMMIT", APPLICATION_ID,
					  INDEX_FORMAT, index_schema);
		execute(db, script);
	}
	check_format(db);
	return hand_over(db, result);
}

void db_close(struct db **slot)
{
	struct db *db = FP_MOVE(*slot);
	if (!db)
		return;
	FP_EACH (statement, &db->prepared)
		sqlite3_finalize(*statement);
	sqlite3_close(db->handle);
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
		if (!check(db, sqlite3_prepare_v2(db->handle, sql, -1, &statement, NULL)))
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
	return check(db, status) && status == SQLITE_ROW;
}

int64_t db_finish(struct db *db, sqlite3_stmt *statement)
{
	int64_t first = db_step(db, statement) ? row_int(statement, 0) : 0;
	sqlite3_reset(statement);
	return first;
}

struct scan {
	row_visitor *visit;
	void *context;
};

static void scan_row(sqlite3_context *call, int count, sqlite3_value **columns)
{
	const struct scan *scan = sqlite3_user_data(call);
	int64_t values[DB_SCAN_COLUMNS];
	for (int i = 0; i < count && i < DB_SCAN_COLUMNS; i++)
		values[i] = sqlite3_value_int64(columns[i]);
	scan->visit(scan->context, values);
}

static void end_scan(sqlite3_context *call)
{
	sqlite3_result_null(call);
}

void db_scan(struct db *db, const char *sql, row_visitor *visit, void *context)
{
	struct scan scan = {visit, context};
	check(db, sqlite3_create_function(db->handle, "scan", -1, SQLITE_UTF8 | SQLITE_DIRECTONLY, &scan, NULL, scan_row,
									  end_scan));
	execute(db, sql);
	sqlite3_create_function(db->handle, "scan", -1, SQLITE_UTF8, NULL, NULL, NULL, NULL);
}
