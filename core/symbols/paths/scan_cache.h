// What a file, folder or archive given as --symbols holds. It is remembered in the cache, so that a later look reads
// only the files that have changed.
#pragma once

#include "base/digest.h"
#include "symbols/paths/catalog.h"

struct inventory {
	char *root;
	bool is_folder;
	char *records;
	size_t size;
	size_t unreadable;   // folders
	struct digest stamp; // changes whenever an ELF file comes, goes or changes
};

// Fails for what cannot be read, and for one file that is neither ELF nor an archive.
struct fp_error *inventory_take(const char *path, struct inventory *inventory);
void inventory_deinit(struct inventory *inventory);

enum holding { HOLDING_ELF = 1, HOLDING_TEXT = 2, HOLDING_DAMAGE = 4 };

// Adds the kinds (of enum holding) asked for: ELF files, files that may be sources, and the catalog's `faults`.
void inventory_fill(const struct inventory *inventory, unsigned kinds, struct catalog *catalog);
