// The checksums of a persistent index. Each of fieldprof's tables has one of its rows, which holds whatever a user adds
// to the file. One more, of the file's bytes, is much faster to check, and holds until another program writes.
#pragma once

#include "index/db/database.h"

struct index_fault {
	const char *table; // NULL if the fault is in no one table
	const char *what;
};

struct index_audit {
	bool has_checksums;
	size_t tables, sound;
	FP_ARRAY(struct index_fault) faults;
	struct fp_strings strings;
};

// Writes the checksums of a finished index, whose file is open as `fd`.
void index_checksums_write(struct db *db, int fd);
// Fails the database if it has checksums and does not match them.
void index_checksums_check(struct db *db, int fd);
// Reads every row of fieldprof's tables, and every entry of the SQL indexes on them.
void index_audit_tables(struct db *db, struct index_audit *audit);
void index_audit_add_fault(struct index_audit *audit, const char *table, const char *what);
void index_audit_deinit(struct index_audit *audit);
