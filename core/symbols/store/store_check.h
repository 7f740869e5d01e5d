// Tells whether the store's files are still as they were stored.
#pragma once

#include "symbols/store/store.h"

#include <fieldprof/error.h>
#include <fieldprof/map.h>

enum stored_state { STORED_SOUND, STORED_DAMAGED, STORED_UNCHECKED };

// Returns the file that lists the SHA-256 of each form of a build that was stored at `path`, one on a line. Returns
// NULL if `path` is not in a .build-id tree. The caller frees it.
char *store_checksum_path(const char *path);
// Compares `bytes` with the checksum for `path`. The path alone says where that is, so it may lie in any store. A file
// elsewhere is unchecked, and so is a build that was stored before stores had checksums.
enum stored_state store_state_of(const char *path, struct fp_bytes bytes);
// Fails if the file has a checksum and does not match it. The error does not name the file. Accepts NULL.
struct fp_error *store_check_file(const char *path);
// Returns whether a file in a .build-id tree is ELF, and has the build ID that its path gives.
bool store_file_fits_path(const char *path);
// Appends the paths of the entries in the folders of `store`/`part`.
void store_list_part(const char *store, const char *part, path_list *paths);

struct store_fault {
	const char *file; // below the store
	const char *what;
};

struct store_audit {
	size_t files, sound, unchecked;
	FP_ARRAY(struct store_fault) faults;
	struct fp_strings strings;
};

bool is_store(const char *folder);
// Checks every file and link of the store.
void store_audit(const char *store, struct store_audit *audit);
void store_audit_deinit(struct store_audit *audit);
