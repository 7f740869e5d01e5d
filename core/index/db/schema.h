// schema.sql, and whether a file has it. A stranger's view, trigger or computed column could run for ever.
#pragma once

#include <fieldprof/map.h>

#include <stdbool.h>

const char *schema_script(void);

struct schema_check {
	struct fp_strings own, found; // statements, without comments and layout
	bool has_danger;
};

// Takes each statement in the file's sqlite_schema.
void schema_check_add(struct schema_check *check, const char *statement);
// All of schema.sql is there. Beside it a user may have added views, plain tables and plain indexes.
bool schema_check_passes(const struct schema_check *check);
void schema_check_deinit(struct schema_check *check);
