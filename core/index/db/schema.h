// The statements of each index format, and a check that a file has them. An untrusted file's own view, trigger or
// computed column could run for ever.
#pragma once

#include "index/db/database.h"

// Returns the script that creates an index of this format, from 1 to INDEX_FORMAT.
const char *schema_script(int format);
// Returns the part of it that a database needs. A packed one has no views, as their tables would be empty.
struct fp_bytes schema_script_for(const struct db *db);
// Adds the format's statements to `statements`, in order, each as schema_normalise gives it.
void schema_statements(int format, struct fp_strings *statements);
// Returns a statement with one blank for each run of blanks and comments. The caller frees it.
char *schema_normalise(const char *statement);
// Returns whether the database has every statement that it needs. Beside those, a user may have added views, plain
// tables and plain indexes.
bool schema_is_valid(struct db *db);
