// Writes one file of the store, and repairs it if it has been damaged.
#pragma once

#include "symbols/elf/elf_file.h"

// The umask decides who may read the store's folders, as a store is often shared.
#define STORE_FOLDER_MODE 0777

// Ordered by how much a user needs to hear of it.
enum put_outcome { PUT_ALREADY_THERE, PUT_ADDED, PUT_REPAIRED };

// For a path that is derived from the bytes themselves, so that anything else there is damage. Like store_put_build,
// it only ever raises `outcome`.
struct fp_error *store_put_exact(const char *path, struct fp_bytes bytes, enum put_outcome *outcome);
// For a path that is derived from a build ID, which several different files share. A sound file stays, unless it lacks
// some of `wanted` (of enum elf_content).
struct fp_error *store_put_build(const char *path, const struct elf_file *file, unsigned wanted,
								 enum put_outcome *outcome);
// Gives a checksum to each build that was stored without one, unless it is plainly damaged.
struct fp_error *store_put_missing_checksums(const char *store);
// Returns the file's enum elf_content flags, or 0 if it is absent or cannot be read.
unsigned store_content_at(const char *path);
