// Stores what the importers declare about findings, so that reading an index needs no importer.
#pragma once

#include "index/db/database.h"
#include "index/plugins/declarations.h"

// Stores the kinds of every importer. A gate may name any of them, whether or not it occurs.
void finding_kinds_store(struct db *db);
// Completes the row of a finding with its kind and details. `tool` is the run's fact of that name, or NULL.
void finding_store_details(struct db *db, int64_t row, const char *importer, const char *tool,
						   const struct fp_finding *finding);
