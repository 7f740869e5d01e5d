// The files in $XDG_CACHE_HOME/fieldprof. Any of them may be dropped or damaged at any time.
#pragma once

#include "base/io/blob.h"

struct cache_content {
	uint64_t size;
	// Writes `size` bytes. Returns false if it cannot.
	bool (*write)(void *context, uint8_t *room);
	void *context;
};

// Returns the cache's path, without creating it; NULL without a home.
char *cache_folder(void);
// Returns where to remember something about `key`, in a folder of the cache that this creates; NULL without a home.
char *cache_entry_path(const char *folder, const char *key, const char *extension);
// Appends a checksum to a finished cache file.
struct fp_error *cache_seal(int fd);
// Replaces a cache file with these bytes and their checksum.
struct fp_error *cache_write(const char *path, struct fp_bytes bytes);
// Does the same for large content, which is written straight into the file's pages, and leaves it mapped. Returns false
// if that fails.
bool cache_fill(const char *path, struct cache_content content, struct mapping *mapping);
// Maps a file that has such a checksum, and records the use. Returns false if the file is absent or damaged.
bool cache_map(const char *path, struct mapping *mapping);
// The time of last use decides what a full cache drops.
void cache_note_use(int fd);
// Drops files until the rest fit in $FIELDPROF_CACHE_MB, but never `kept`, which may be NULL.
void cache_trim(const char *kept);
