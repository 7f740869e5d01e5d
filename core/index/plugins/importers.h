// The importers that this process has: the built-in ones, and those loaded from plugins.
#pragma once

#include "base/text.h"

#include <fieldprof/importer.h>

// NULL-terminated. The Makefile writes the list of the built-in ones from the folders under importers/.
extern const struct fp_importer *const built_in_importers[];

// Loads the `named` files, then those in $FIELDPROF_PLUGIN_PATH and in the installed plugin folder. A named one that
// cannot be used is an error; any other is passed over with a warning. Nothing else is ever loaded.
struct fp_error *importers_load_plugins(const string_list *named);

size_t importer_count(void);
const struct fp_importer *importer_at(size_t index);
// Returns NULL if no such importer is loaded.
const struct fp_importer *importer_named(const char *name);
// Returns the plugin's path, or NULL for a built-in importer.
const char *importer_file(size_t index);
// Returns the one that bids most for `file`, or NULL. A plugin wins a tie with a built-in importer.
const struct fp_importer *importer_for(struct fp_file *file);
