// Opens index files defensively, and runs cached statements on them.
#include "index/db/database.h"

#include "base/io/files.h"
#include "base/version.h"
#include "index/db/draft_vfs.h"
#include "index/db/schema.h"

// "FPRF"
#define APPLICATION_ID 0x46505246
// At this offset, SQLite's header has the two bytes that ask for a write-ahead log.
#define LOG_FLAGS_AT 18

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
		db_fail(db, status == SQLITE_CORRUPT ? "a damaged index: it is cut short or garbled; import its inputs again"
											 : sqlite3_errmsg(db->handle));
	return is_good;
}

struct fp_error *db_status(struct db *db)
{
	return FP_MOVE(db->failure);
}

bool db_is_database(const char *path)
{
	return file_starts_with(path, "SQLite format 3");
}

// Every index is untrusted, even one that we write, because it may start as a copy of another.
static struct db *connect_to(const char *path, const char *name, const char *vfs)
{
	static const int switched_off[] = {SQLITE_DBCONFIG_ENABLE_TRIGGER, SQLITE_DBCONFIG_ENABLE_FTS3_TOKENIZER,
									   SQLITE_DBCONFIG_ENABLE_LOAD_EXTENSION};
	struct db *db = FP_NEW(struct db);
	db->name = fp_strdup(name);
	if (!check(db, sqlite3_open_v2(path, &db->handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX,
								   vfs)))
		return db;
	for (size_t i = 0; i < FP_COUNT(switched_off); i++)
		sqlite3_db_config(db->handle, switched_off[i], 0, NULL);
	sqlite3_db_config(db->handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	sqlite3_limit(db->handle, SQLITE_LIMIT_ATTACHED, 0);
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
}

static void check_schema(struct db *db)
{
	FP_AUTO(schema_check_deinit) struct schema_check schema = {0};
	FOR_EACH_ROW (row, db, "SELECT sql FROM sqlite_schema WHERE sql NOTNULL")
		schema_check_add(&schema, row_text(row, 0));
	if (!schema_check_passes(&schema))
		db_fail(db, "a damaged index: its tables and views are not fieldprof's");
}

static struct fp_error *hand_over(struct db *db, struct db **result)
{
	struct fp_error *error = db_status(db);
	if (error)
		db_close(&db);
	*result = db;
	return error;
}

// The file is mapped, so that SQLite never looks at journals that may lie beside it.
struct fp_error *db_open(const char *path, const char *name, struct db **db)
{
	struct mapping mapping;
	FP_TRY(blob_map(&(struct blob){.path = path}, &mapping));
	return db_open_mapped(mapping, name, db);
}

struct fp_error *db_open_mapped(struct mapping mapping, const char *name, struct db **result)
{
	struct db *db = connect_to(":memory:", name, NULL);
	uint8_t *bytes = (uint8_t *)mapping.bytes.data;
	int64_t size = (int64_t)mapping.bytes.size;
	db->mapping = mapping;
	if (size > LOG_FLAGS_AT + 1)
		memset(bytes + LOG_FLAGS_AT, 1, 2);
	if (!db->failure)
		check(db, sqlite3_deserialize(db->handle, "main", bytes, size, size, SQLITE_DESERIALIZE_READONLY));
	execute(db, "PRAGMA cell_size_check = ON; PRAGMA mmap_size = 2000000000");
	check_format(db);
	check_schema(db);
	return hand_over(db, result);
}

struct fp_error *db_create(const char *path, const char *name, struct db **result)
{
	struct db *db = connect_to(path, name, draft_vfs());
	FP_AUTO_FREE char *script =
		fp_format("PRAGMA page_size = 16384; PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF;"
				  "BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d;\n%s\nCOMMIT",
				  APPLICATION_ID, INDEX_FORMAT, schema_script());
	execute(db, script);
	return hand_over(db, result);
}

struct fp_error *db_copy(struct db *atomic, const char *path)
{
	FP_AUTO(db_close) struct db *source = NULL;
	FP_TRY(db_open(path, path, &source));
	sqlite3_backup *backup = sqlite3_backup_init(atomic->handle, "main", source->handle, "main");
	if (backup)
		sqlite3_backup_step(backup, -1);
	if (!backup || sqlite3_backup_finish(backup) != SQLITE_OK)
		db_fail(atomic, sqlite3_errmsg(atomic->handle));
	execute(atomic, "PRAGMA cell_size_check = ON");
	return db_status(atomic);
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
