// Opens, creates and copies index files.
#pragma once

#include "index/db/index_checksums.h"

enum sample_storage { SAMPLES_AS_ROWS, SAMPLES_PACKED };

// Returns whether the file is an SQLite database, and so to be opened as an index.
bool db_is_database(const char *path);
// Opens an untrusted index for reading, and checks its checksums. One of an earlier `format` can only be copied.
struct fp_error *db_open(const char *path, const char *name, struct db **db);
// Checks all of an index. Damage is listed in `audit`, and is no error.
struct fp_error *db_audit(const char *path, struct index_audit *audit);
// Opens a file of the cache that is already mapped and checked, and takes over the mapping.
struct fp_error *db_open_cached(struct mapping mapping, const char *name, struct db **db);
// Creates the schema in the empty file `path`, or in a temporary file if it is "". No journal is written to disk.
struct fp_error *db_create(const char *path, const char *name, enum sample_storage storage, struct db **db);
// Replaces the whole content of a new database with the index at `path`, migrated to the current format.
struct fp_error *db_copy(struct db *copy, const char *path);
