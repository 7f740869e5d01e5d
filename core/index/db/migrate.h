// Brings an index of an earlier format up to the current one.
#pragma once

#include "index/db/database.h"

// Changes `db` in place, so it must be a copy of the user's file. A failure is left in `db`.
void migrate_from_format_1(struct db *db);
