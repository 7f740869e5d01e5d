// A thin layer over SQLite for an index file. The first failure is kept and later calls do nothing, so a caller checks
// db_status once after a series of calls. Only one thread may use a database at a time.
#pragma once

#include "base/io/blob.h"

#include <fieldprof/cursor.h>
#include <fieldprof/map.h>

#include <sqlite3.h>

typedef void row_visitor(void *context, const int64_t *values);

struct db_scan {
	row_visitor *visit;
	void *context;
};

struct db {
	sqlite3 *handle;
	struct mapping mapping; // of one that is only read
	char *name;             // for messages
	struct fp_error *failure;
	bool has_failed; // stays set after db_status
	bool is_garbled; // a failure showed the file to be damaged
	int format;
	bool is_packed; // its samples, totals, spans, stacks and frames are in batches alone, as only the cache has them
	bool can_scan;
	struct db_scan scan; // the one that is running
	struct fp_map prepared_by_text;
	FP_ARRAY(sqlite3_stmt *) prepared;
};

void db_close(struct db **db);
// Returns and clears the failure, if there was one.
struct fp_error *db_status(struct db *db);
void db_fail(struct db *db, const char *what);
// Records a failure unless `status`, from an SQLite call, is a success. Returns whether it is.
bool db_check(struct db *db, int status);
// Runs any number of statements that take no parameters.
void db_execute(struct db *db, const char *script);
// Runs the statements that a query's rows contain.
void db_execute_rows(struct db *db, sqlite3_stmt *rows);

struct db_value {
	int type;
	int64_t integer;
	const char *text;
};

#define db_int(value) ((struct db_value){SQLITE_INTEGER, (int64_t)(value), NULL})
#define db_null ((struct db_value){SQLITE_NULL, 0, NULL})
// 0 is stored as NULL.
#define db_id(value) ((value) ? db_int(value) : db_null)
#define db_text(value) ((struct db_value){SQLITE_TEXT, 0, (value)})
#define db_blob(data, size) ((struct db_value){SQLITE_BLOB, (int64_t)(size), (const char *)(data)})

// Prepares and binds a statement. `sql` must be a string literal, because statements are cached by its address. Bound
// strings must last while rows are read.
sqlite3_stmt *db_bind(struct db *db, const char *sql, const struct db_value *values, size_t count);
#define db_query(db, sql, ...) \
	db_bind((db), "" sql, (const struct db_value[]){{0}, __VA_ARGS__} + 1, \
			sizeof((const struct db_value[]){{0}, __VA_ARGS__}) / sizeof(struct db_value) - 1)
// Accepts NULL.
bool db_step(struct db *db, sqlite3_stmt *statement);
// Runs a statement to its end, and returns the first column of its first row, or 0.
int64_t db_finish(struct db *db, sqlite3_stmt *statement);
#define db_run(db, ...) db_finish((db), db_query((db), __VA_ARGS__))
// Yields the new row's id.
#define db_insert(db, ...) (db_run((db), __VA_ARGS__), sqlite3_last_insert_rowid((db)->handle))
#define FOR_EACH_ROW(row, db, ...) for (sqlite3_stmt *row = db_query((db), __VA_ARGS__); db_step((db), row);)

static inline const char *row_text(sqlite3_stmt *row, int column)
{
	return (const char *)sqlite3_column_text(row, column);
}

static inline struct fp_bytes row_bytes(sqlite3_stmt *row, int column)
{
	const uint8_t *data = sqlite3_column_blob(row, column);
	return (struct fp_bytes){data, (size_t)sqlite3_column_bytes(row, column)};
}

static inline int64_t row_int(sqlite3_stmt *row, int column)
{
	return sqlite3_column_int64(row, column);
}

static inline int64_t row_int_or(sqlite3_stmt *row, int column, int64_t if_null)
{
	return sqlite3_column_type(row, column) == SQLITE_NULL ? if_null : sqlite3_column_int64(row, column);
}

// An id that does not fit is damage, and must not alias a valid one.
static inline uint32_t db_id_of(int64_t value)
{
	return (uint64_t)value <= UINT32_MAX ? (uint32_t)value : 0;
}

#define DB_SCAN_COLUMNS 8
// Reads a large table of integers about twice as fast as stepping. `sql` selects `scan(COLUMN, ...)`; NULL reads as 0.
void db_scan(struct db *db, const char *sql, row_visitor *visit, void *context);
