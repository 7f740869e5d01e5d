// The index of an input, made on first use and kept in $XDG_CACHE_HOME/fieldprof/indexes.
#pragma once

#include "index/db/writer.h"

// Opens the index of any INPUT. An index file is opened as it is, unless the options or the store supply symbols: then
// a cached copy takes them. With `rebuild`, the cached index is ignored. If the cache cannot be written, the index is
// temporary. The caller closes `db`, after a failure too.
struct fp_error *index_for_input(const char *path, const struct index_options *options, bool rebuild, struct db **db);
