// Finds, removes and renumbers the inputs that an index was made from.
#pragma once

#include "base/text.h"
#include "index/db/database.h"

// Returns where the input of row `bundle` is now: where it was imported from, beside the index `index_path`, or among
// `other_inputs` (may be NULL). The input is recognised by its content. Returns NULL if it is not found; the caller
// frees the path.
char *bundle_find(struct db *db, int64_t bundle, const char *index_path, const string_list *other_inputs);
// Removes an input with all that only it needed.
void bundle_remove(struct db *db, int64_t bundle);
// A damaged bundle is often sent again, and must not count twice. Removes all but the least damaged copy, and says so.
// No writer may be used afterwards.
void bundles_keep_best_copies(struct db *db);
// Gives the runs numbered from `first` on the numbers from `new_first` on, which must be free.
void runs_renumber(struct db *db, int64_t first, int64_t new_first);
