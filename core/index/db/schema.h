// The statements of each index format, and a check that a file has them. An untrusted file's own view, trigger or
// computed column could run for ever.
#pragma once

#include "index/db/database.h"

// Returns the script that creates an index of this format, from 1 to INDEX_FORMAT.
const char *schema_script(int format);
// Adds the format's statements to `statements`, in order, each as schema_normalise gives it.
void schema_statements(int format, struct fp_strings *statements);
// Returns a statement with one blank for each run of blanks and comments. The caller frees it.
char *schema_normalise(const char *statement);
// Returns whether the database has every statement of its format. Beside those, a user may have added views, plain
// tables and plain indexes.
bool schema_is_valid(struct db *db);
