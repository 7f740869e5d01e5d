// Computes and compares the checksums in the table index_checksum.
#include "index/db/index_checksums.h"

#include "base/io/cache_files.h"
#include "base/io/checksum.h"
#include "base/io/files.h"
#include "base/text.h"
#include "index/db/schema.h"

#include <endian.h>
#include <fcntl.h>
#include <unistd.h>
#define XXH_INLINE_ALL
#include <xxhash.h>

#define FIRST_FORMAT_WITH_CHECKSUMS 2
// Each write changes these parts of SQLite's header: a counter, and its copy with the library's version.
#define COUNTER_AT 24
#define COUNTER_END 28
#define COUNTER_COPY_AT 92
#define HEADER_END 100

static uint64_t checksum_of_range(struct db *db, int fd, uint64_t start, uint64_t end)
{
	uint64_t checksum = 0;
	struct fp_error *error =
		checksum_of_blob(&(struct blob){.fd = fd, .offset = start, .size = end > start ? end - start : 0}, &checksum);
	if (error)
		db_fail(db, "it cannot be read to its end");
	fp_error_free(error);
	return checksum;
}

// Leaves out what changes when the result is stored: the counters, and the page of index_checksum.
static uint64_t checksum_of_file(struct db *db, int fd)
{
	struct stat status = {0};
	fstat(fd, &status);
	uint64_t size = (uint64_t)status.st_size, page_size = (uint64_t)db_run(db, "PRAGMA page_size");
	uint64_t page = (uint64_t)db_run(db, "SELECT rootpage FROM sqlite_schema WHERE name = 'index_checksum'");
	uint64_t parts[] = {
		htole64(checksum_of_range(db, fd, 0, COUNTER_AT)),
		htole64(checksum_of_range(db, fd, COUNTER_END, COUNTER_COPY_AT)),
		htole64(checksum_of_range(db, fd, HEADER_END, FP_MIN((page - 1) * page_size, size))),
		htole64(checksum_of_range(db, fd, page * page_size, size)),
	};
	return XXH3_64bits(parts, sizeof(parts));
}

static uint64_t hash_value(sqlite3_value *value, uint64_t seed)
{
	int type = sqlite3_value_type(value);
	uint64_t bits = 0;
	seed += (uint64_t)type;
	if (type == SQLITE_TEXT || type == SQLITE_BLOB) {
		const void *data = sqlite3_value_blob(value);
		return XXH3_64bits_withSeed(data, (size_t)sqlite3_value_bytes(value), seed);
	}
	if (type == SQLITE_FLOAT)
		memcpy(&bits, &(double){sqlite3_value_double(value)}, sizeof(bits));
	else
		bits = (uint64_t)sqlite3_value_int64(value);
	bits = htole64(bits);
	return XXH3_64bits_withSeed(&bits, sizeof(bits), seed);
}

// The rows' hashes are summed, because an index that a user adds can change the order in which they are read.
static uint64_t checksum_of_rows(struct db *db, const char *table)
{
	FP_AUTO_FREE char *query = fp_format("SELECT * FROM %s NOT INDEXED", table);
	sqlite3_stmt *rows = NULL;
	uint64_t sum = 0;
	db_check(db, sqlite3_prepare_v2(db->handle, query, -1, &rows, NULL));
	for (int columns = sqlite3_column_count(rows); db_step(db, rows);) {
		uint64_t hash = 0;
		for (int i = 0; i < columns; i++)
			hash = hash_value(sqlite3_column_value(rows, i), hash);
		sum += hash;
	}
	sqlite3_finalize(rows);
	return sum;
}

static void list_tables(int format, struct fp_strings *tables)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings statements = {0};
	schema_statements(format, &statements);
	FP_EACH (statement, &statements.texts) {
		struct fp_cursor words = fp_cursor_over(fp_bytes_of(*statement), false);
		FP_AUTO_FREE char *name = fp_read_literal(&words, "CREATE TABLE ") ? fp_bytes_dup(fp_read_token(&words)) : NULL;
		if (name && !text_equal(name, "index_checksum"))
			fp_strings_id(tables, name);
	}
}

static void note_checksum(struct db *db, const char *name, uint64_t checksum)
{
	db_run(db, "INSERT INTO index_checksum VALUES (?, ?)", db_text(name), db_int(checksum));
}

void index_checksums_write(struct db *db, int fd)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings tables = {0};
	list_tables(db->format, &tables);
	db_run(db, "BEGIN");
	FP_EACH (table, &tables.texts)
		note_checksum(db, *table, checksum_of_rows(db, *table));
	db_run(db, "COMMIT");
	note_checksum(db, "", checksum_of_file(db, fd));
}

static bool has_checksums(struct db *db)
{
	return db->format >= FIRST_FORMAT_WITH_CHECKSUMS && db_run(db, "SELECT 1 FROM index_checksum");
}

static bool is_noted(struct db *db, const char *name, uint64_t checksum)
{
	return db_run(db, "SELECT 1 FROM index_checksum WHERE name = ? AND checksum = ?", db_text(name), db_int(checksum));
}

// Rows may be sound while an SQL index on them, or the tree that leads to them, is not.
static bool has_sound_structure(struct db *db, const char *table)
{
	FP_AUTO_FREE char *query = fp_format("PRAGMA integrity_check('%s')", table);
	sqlite3_stmt *findings = NULL;
	// This check covers the cells itself. Checking them again at each look-up in an index is many times slower.
	sqlite3_exec(db->handle, "PRAGMA cell_size_check = OFF", NULL, NULL, NULL);
	db_check(db, sqlite3_prepare_v2(db->handle, query, -1, &findings, NULL));
	bool is_sound = db_step(db, findings) && text_equal(row_text(findings, 0), "ok");
	sqlite3_finalize(findings);
	sqlite3_exec(db->handle, "PRAGMA cell_size_check = ON", NULL, NULL, NULL);
	return is_sound;
}

void index_audit_add_fault(struct index_audit *audit, const char *table, const char *what)
{
	FP_PUSH(&audit->faults, (struct index_fault){fp_intern(&audit->strings, table), fp_intern(&audit->strings, what)});
}

void index_audit_tables(struct db *db, struct index_audit *audit)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings tables = {0};
	list_tables(db->format, &tables);
	audit->tables = tables.texts.count;
	audit->has_checksums = has_checksums(db);
	// SQLite checks the list of free pages along with this table.
	if (!has_sound_structure(db, "sqlite_master"))
		index_audit_add_fault(audit, "sqlite_schema", "is garbled");
	FP_EACH (table, &tables.texts) {
		fp_error_free(db_status(db));
		if (!has_sound_structure(db, *table))
			index_audit_add_fault(audit, *table, "is garbled, or an SQL index on it is");
		else if (audit->has_checksums && !is_noted(db, *table, checksum_of_rows(db, *table)))
			index_audit_add_fault(audit, *table, "does not match its checksum");
		else
			audit->sound += audit->has_checksums;
	}
	fp_error_free(db_status(db));
}

void index_audit_deinit(struct index_audit *audit)
{
	FP_ARRAY_FREE(&audit->faults);
	fp_strings_deinit(&audit->strings);
}

// An empty file in the cache records that an index with these very bytes has passed the slow check.
static char *record_of_passing(struct db *db, int fd)
{
	FP_AUTO_FREE char *key = fp_format("sound %jx", (uintmax_t)checksum_of_range(db, fd, 0, db->mapping.bytes.size));
	return cache_entry_path("indexes", key, ".sound");
}

void index_checksums_check(struct db *db, int fd)
{
	if (!has_checksums(db) || is_noted(db, "", checksum_of_file(db, fd)))
		return;
	FP_AUTO_FREE char *record = record_of_passing(db, fd);
	if (db->failure || (record && access(record, F_OK) == 0))
		return;
	FP_AUTO(index_audit_deinit) struct index_audit audit = {0};
	index_audit_tables(db, &audit);
	if (audit.faults.count) {
		FP_AUTO_FREE char *what = fp_format("a damaged index: its table %s %s; restore it, or import its inputs again",
											audit.faults.items[0].table, audit.faults.items[0].what);
		db_fail(db, what);
	} else if (record) {
		close_fd(&(int){open(record, O_WRONLY | O_CREAT | O_CLOEXEC, 0600)});
	}
}
