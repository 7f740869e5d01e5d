// The statements of each index format, and a check that a file has them. An untrusted file's own view, trigger or
// computed column could run for ever.
#pragma once

#include "index/db/database.h"

// Returns the script that creates a database. A packed one has no views, as their tables would be empty.
struct fp_bytes schema_script_for(const struct db *db);
// Adds the format's statements to `statements`, in order, each as schema_normalise gives it.
void schema_statements(int format, struct fp_strings *statements);
// Returns whether one of such statements creates something of this name, in any letter case.
bool schema_defines_name(const struct fp_strings *statements, const char *name);
// Returns a statement with one blank for each run of blanks and comments. The caller frees it.
char *schema_normalise(const char *statement);
// Returns whether the database has every table and index of its format. A view may be absent, so that a release can add
// one without a new format, but must not differ. A user may have added views, plain tables and plain indexes.
bool schema_is_valid(struct db *db);

enum view_lifetime { VIEWS_KEPT, VIEWS_TEMPORARY };

// Creates what the database lacks of its format. A valid one lacks only views, and temporary ones leave its file alone.
void schema_add_missing(struct db *db, enum view_lifetime lifetime);
