// The index of an input, made on first use and kept in $XDG_CACHE_HOME/fieldprof/indexes.
#pragma once

#include "index/db/writer.h"

// `path` is any INPUT. An index is opened as it is, unless the options or the store offer symbols: then a copy takes
// them. With `rebuild`, a cached index is not trusted. Without a cache that can be written, the index is a temporary
// one. The caller closes `db`, after a failure too.
struct fp_error *index_for_input(const char *path, const struct index_options *options, bool rebuild, struct db **db);
