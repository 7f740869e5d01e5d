// The useful members of an archive or package, nested ones included, laid end to end in one file of the cache. No
// member's name ever reaches the file system.
#pragma once

#include "base/io/blob.h"

struct archive_member {
	const char *trail;         // the archives that it is nested in, each with a ':' after it
	const char *relative_path; // its path in the innermost
	struct blob blob;          // readable only during the visit; its offset and size hold for archive_cache_open's file
	uint64_t checksum;         // of the blob
	int64_t mtime;
	bool is_elf; // else it may be a source file
};

struct archive_visitor {
	void (*member)(void *context, const struct archive_member *member);
	void (*damage)(void *context, const char *trail, const char *what);
	// An archive's checksum comes last, so the members visited since a mark may have to be taken back.
	long (*mark)(void *context);
	void (*take_back)(void *context, long mark);
	void *context;
};

// Enough of a file's start for looks_like_archive.
#define ARCHIVE_HEAD_SIZE 512

// Recognises an archive, a package, an SDK installer or one compressed file, but not a static library.
bool looks_like_archive(const char *name, struct fp_bytes head);
// With `keep`, a later archive_cache_open need not unpack again. Damage is no error.
struct fp_error *archive_cache_list(const char *archive, bool keep, const struct archive_visitor *visitor);
// With `afresh`, the cache's copy is replaced.
struct fp_error *archive_cache_open(const char *archive, bool afresh, int *fd);
