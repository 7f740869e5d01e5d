// ELF files that might serve some module, found by content and looked up by build ID or by name.
#pragma once

#include "base/digest.h"
#include "symbols/elf_file.h"

#include <fieldprof/map.h>

enum origin {
	ORIGIN_BUNDLE,  // packed by the collector
	ORIGIN_OFFERED, // by the user: in the input's folder, a sysroot or --symbols
	ORIGIN_HOST,    // not offered, so it must prove itself
};

struct candidate {
	char *name;  // for people
	char *place; // its path in the tree it came from, to compare with board paths
	struct blob blob;
	int64_t mtime;
	enum origin origin;
	struct elf_facts facts;
	char *fault; // why it cannot be used, whatever the module
	bool has_crc;
	uint32_t crc;
	uint32_t next_with_id, next_with_name; // index + 1 in the catalog
};

typedef FP_ARRAY(struct candidate *) candidate_list;

// Reads the file's facts; one that is not ELF gets a `fault`. Copies the blob's path.
struct candidate *candidate_create(const char *name, const char *place, const struct blob *blob, int64_t mtime,
								   enum origin origin);
void candidate_destroy(struct candidate *candidate);
// The CRC-32 that a debuglink to it would hold.
uint32_t candidate_crc(struct candidate *candidate);

struct catalog {
	candidate_list all;
	struct fp_strings keys;
	struct fp_map last_by_key;
};

// Takes the candidate.
void catalog_add(struct catalog *catalog, struct candidate *candidate);
// Adds the ELF files of `path`, a file or a folder. `stamp` changes whenever one of them comes, goes or changes.
struct fp_error *catalog_add_path(struct catalog *catalog, const char *path, struct digest *stamp);
// These append, in the order of addition. A name matches with or without ".debug", and as a soname.
void catalog_find_id(const struct catalog *catalog, const char *build_id, candidate_list *found);
void catalog_find_name(const struct catalog *catalog, const char *name, candidate_list *found);
void catalog_deinit(struct catalog *catalog);
