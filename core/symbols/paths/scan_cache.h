// A scan lists what a file, folder or archive given as --symbols holds. It is cached, so that a later scan reads only
// the files that have changed.
#pragma once

#include "base/digest.h"
#include "symbols/paths/catalog.h"

struct scan {
	char *root;
	bool is_folder;
	char *records;
	size_t size;
	size_t unreadable;       // folders
	struct digest signature; // changes whenever an ELF file or a JIT map comes, goes or changes
};

// Fails for what cannot be read, and for one file that is neither ELF, an archive nor a JIT map.
struct fp_error *scan_cache_load(const char *path, struct scan *scan);
void scan_deinit(struct scan *scan);

enum scan_kind { SCAN_ELF = 1, SCAN_TEXT = 2, SCAN_DAMAGE = 4, SCAN_JIT_MAP = 8 };

// Adds the entries of the given kinds (of enum scan_kind): ELF files, possible sources, damage, and JIT maps.
void scan_fill_catalog(const struct scan *scan, unsigned kinds, struct catalog *catalog);
