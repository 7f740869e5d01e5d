// The importers that this process has.
#pragma once

#include <fieldprof/importer.h>

// NULL-terminated. The Makefile writes the list of the built-in ones from the folders under importers/.
extern const struct fp_importer *const built_in_importers[];

size_t importer_count(void);
const struct fp_importer *importer_at(size_t index);
// The one that bids most for `file`, or NULL.
const struct fp_importer *importer_for(struct fp_file *file);
