// Opens index files defensively, and checks their format and schema.
#include "index/db/index_file.h"

#include "base/io/files.h"
#include "base/version.h"
#include "index/db/frame_rows.h"
#include "index/db/migrate.h"
#include "index/db/sample_batch.h"
#include "index/db/schema.h"
#include "index/db/span_rows.h"

// These application ids spell "FPRF" and, for a packed index, "FPRC".
#define INDEX_ID 0x46505246
#define PACKED_INDEX_ID 0x46505243
// At this offset, SQLite's header has the two bytes that ask for a write-ahead log.
#define LOG_FLAGS_AT 18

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
	if (!db_check(db, sqlite3_open_v2(path, &db->handle,
									  SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE | SQLITE_OPEN_NOMUTEX, vfs)))
		return db;
	for (size_t i = 0; i < FP_COUNT(switched_off); i++)
		sqlite3_db_config(db->handle, switched_off[i], 0, NULL);
	sqlite3_db_config(db->handle, SQLITE_DBCONFIG_DEFENSIVE, 1, NULL);
	sqlite3_limit(db->handle, SQLITE_LIMIT_ATTACHED, 0);
	return db;
}

static void check_format(struct db *db)
{
	int64_t application = db_run(db, "PRAGMA application_id"), format = db_run(db, "PRAGMA user_version");
	FP_AUTO_FREE char *newer =
		fp_format("an index of format %jd, from a newer fieldprof; this one reads up to format %d", (intmax_t)format,
				  INDEX_FORMAT);
	db->is_packed = application == PACKED_INDEX_ID;
	db->format = (int)format;
	if ((application != INDEX_ID && !db->is_packed) || format < 1)
		db_fail(db, "an SQLite database, but no fieldprof index");
	else if (format > INDEX_FORMAT)
		db_fail(db, newer);
	else if (!schema_is_valid(db)) {
		db->is_garbled = true;
		db_fail(db, "a damaged index: its tables and views are not fieldprof's");
	}
}

static struct fp_error *hand_over(struct db *db, struct db **result)
{
	struct fp_error *error = db_status(db);
	if (error)
		db_close(&db);
	*result = db;
	return error;
}

static struct db *open_mapped(struct mapping mapping, const char *name)
{
	struct db *db = connect_to(":memory:", name, NULL);
	uint8_t *bytes = (uint8_t *)mapping.bytes.data;
	int64_t size = (int64_t)mapping.bytes.size;
	db->mapping = mapping;
	if (size > LOG_FLAGS_AT + 1)
		memset(bytes + LOG_FLAGS_AT, 1, 2);
	if (!db->failure)
		db_check(db, sqlite3_deserialize(db->handle, "main", bytes, size, size, SQLITE_DESERIALIZE_READONLY));
	db_execute(db, "PRAGMA cell_size_check = ON; PRAGMA mmap_size = 2000000000");
	check_format(db);
	return db;
}

// The file is mapped, so that SQLite never looks at journals that may lie beside it.
static struct fp_error *open_unchecked(const char *path, const char *name, int *fd, struct db **db)
{
	struct mapping mapping;
	struct stat status;
	FP_TRY(open_regular(path, fd, &status));
	FP_TRY(blob_map(&(struct blob){.path = path}, &mapping));
	*db = open_mapped(mapping, name);
	if ((*db)->is_packed)
		db_fail(*db, "a file of fieldprof's cache, not an index; `fieldprof import` makes one");
	return NULL;
}

struct fp_error *db_open(const char *path, const char *name, struct db **result)
{
	FP_AUTO(close_fd) int fd = -1;
	struct db *db = NULL;
	FP_TRY(open_unchecked(path, name, &fd, &db));
	index_checksums_check(db, fd);
	return hand_over(db, result);
}

struct fp_error *db_audit(const char *path, struct index_audit *audit)
{
	FP_AUTO(close_fd) int fd = -1;
	FP_AUTO(db_close) struct db *db = NULL;
	FP_TRY(open_unchecked(path, path, &fd, &db));
	if (!db->failure)
		index_audit_tables(db, audit);
	else if (db->is_garbled)
		index_audit_add_fault(audit, NULL, fp_error_message(db->failure));
	else
		return db_status(db);
	return NULL;
}

struct fp_error *db_open_cached(struct mapping mapping, const char *name, struct db **result)
{
	return hand_over(open_mapped(mapping, name), result);
}

struct fp_error *db_create(const char *path, const char *name, enum sample_storage storage, struct db **result)
{
	// The file has one writer, which holds a lock of its own.
	struct db *db = connect_to(path, name, "unix-none");
	db->format = INDEX_FORMAT;
	db->is_packed = storage == SAMPLES_PACKED;
	struct fp_bytes schema = schema_script_for(db);
	FP_AUTO_FREE char *script =
		fp_format("PRAGMA page_size = 16384; PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF;"
				  "BEGIN; PRAGMA application_id = %d; PRAGMA user_version = %d;\n%.*s\n%s COMMIT",
				  db->is_packed ? PACKED_INDEX_ID : INDEX_ID, INDEX_FORMAT, (int)schema.size, schema.data,
				  db->is_packed ? SAMPLE_BATCH_SCHEMA FRAME_BATCH_SCHEMA SPAN_BATCH_SCHEMA : "");
	db_execute(db, script);
	return hand_over(db, result);
}

struct fp_error *db_copy(struct db *copy, const char *path)
{
	FP_AUTO(db_close) struct db *source = NULL;
	FP_TRY(db_open(path, path, &source));
	sqlite3_backup *backup = sqlite3_backup_init(copy->handle, "main", source->handle, "main");
	if (backup)
		sqlite3_backup_step(backup, -1);
	db_check(copy, backup ? sqlite3_backup_finish(backup) : sqlite3_errcode(copy->handle));
	db_execute(copy, "PRAGMA cell_size_check = ON");
	copy->format = source->format;
	if (copy->format < INDEX_FORMAT)
		migrate_from_format_1(copy);
	else
		schema_add_missing(copy, VIEWS_KEPT);
	db_run(copy, "DELETE FROM index_checksum");
	return db_status(copy);
}
