// ELF files that might serve some module, found by content and looked up by build ID or by name.
#pragma once

#include "symbols/dwarf/dwarf_split.h"

#include <fieldprof/map.h>

enum origin {
	ORIGIN_BUNDLE, // packed by the collector
	ORIGIN_USER,   // by the user: in the input's folder, a sysroot or --symbols
	ORIGIN_STORE,  // reached by an ID or a CRC, never by a name
	ORIGIN_HOST,   // not given by the user, so it must prove itself
};

// The members of such an archive are extracted when the first one is needed (archive_cache.h).
struct cached_archive {
	char *archive;
	int fd;
	bool is_fresh; // this command unpacked it again
};

struct candidate {
	char *name;          // for people
	char *relative_path; // its path in the tree it came from, to compare with board paths
	struct blob blob;
	struct cached_archive *cached; // if not NULL, the blob can be read only after candidate_fetch
	uint64_t checksum;             // of a blob in a pack
	int64_t mtime;
	enum origin origin;
	struct elf_facts facts;
	unit_id_list split_ids;
	char *damage;        // why it cannot be used, whatever the module
	bool fails_checksum; // it lies in a store, and has changed since it was stored
	bool has_crc;
	uint32_t crc;
	uint32_t next_with_id, next_with_name, next_with_path; // index + 1 in the catalog
};

typedef FP_ARRAY(struct candidate *) candidate_list;

// Copies the blob's path.
struct candidate *candidate_create_plain(const char *name, const char *relative_path, const struct blob *blob,
										 int64_t mtime, enum origin origin);
// Also reads the file's ELF facts. A file that is not ELF gets `damage`.
struct candidate *candidate_create(const char *name, const char *relative_path, const struct blob *blob, int64_t mtime,
								   enum origin origin);
void candidate_destroy(struct candidate *candidate);
struct fp_error *candidate_fetch(const struct candidate *candidate, struct blob *blob);
struct fp_error *candidate_open(const struct candidate *candidate, struct elf_file **file);
// Returns whether the file has names, and only a debuglink's CRC could tie it to a binary.
bool candidate_needs_crc(const struct candidate *candidate);
// Returns the CRC-32 that a debuglink to it would hold.
uint32_t candidate_crc(struct candidate *candidate);

struct catalog {
	size_t most_found; // how many one look-up gives at most, or 0
	candidate_list all;
	candidate_list damaged; // what could not be searched: only `name` and `damage` are set
	FP_ARRAY(struct cached_archive *) cached_archives;
	struct fp_strings keys;
	struct fp_map last_by_key;
};

// Takes the candidate.
void catalog_add(struct catalog *catalog, struct candidate *candidate);
// Takes a candidate that is no ELF file; only catalog_find_text finds it.
void catalog_add_text(struct catalog *catalog, struct candidate *candidate);
struct cached_archive *catalog_add_archive(struct catalog *catalog, const char *archive);
// These append, in the order of addition. A name matches with or without ".debug", and as a soname.
void catalog_find_id(const struct catalog *catalog, const char *build_id, candidate_list *found);
void catalog_find_name(const struct catalog *catalog, const char *name, candidate_list *found);
// Appends the candidates at exactly that path, in a catalog with `most_found`.
void catalog_find_path(const struct catalog *catalog, const char *relative_path, candidate_list *found);
void catalog_find_text(const struct catalog *catalog, const char *path, candidate_list *found);
void catalog_find_crc(const struct catalog *catalog, uint32_t crc, candidate_list *found);
void catalog_find_unit(const struct catalog *catalog, uint64_t unit_id, candidate_list *found);
void catalog_deinit(struct catalog *catalog);
