// The useful members of an archive or package, nested ones included, laid end to end in one file of the cache. No
// member's name ever reaches the file system.
#pragma once

#include "base/io/blob.h"

struct pack_member {
	const char *trail; // the archives that it is nested in, each with a ':' after it
	const char *place; // its path in the innermost
	struct blob blob;  // readable only during the visit; its offset and size hold for pack_open's file
	uint64_t checksum; // of the blob
	int64_t mtime;
	bool is_elf; // else it may be a source file
};

struct pack_visitor {
	void (*member)(void *context, const struct pack_member *member);
	void (*damage)(void *context, const char *trail, const char *what);
	// An archive's checksum comes last, so what was visited since its mark may have to be taken back.
	long (*mark)(void *context);
	void (*take_back)(void *context, long mark);
	void *context;
};

// Enough of a file's start for looks_packed.
#define PACK_HEAD_SIZE 512

// An archive, a package, an SDK installer or one compressed file; not a static library.
bool looks_packed(const char *name, struct fp_bytes head);
// With `keep`, a later pack_open need not unpack again. Damage is no error.
struct fp_error *pack_list(const char *archive, bool keep, const struct pack_visitor *visitor);
// With `afresh`, the cache's copy is replaced.
struct fp_error *pack_open(const char *archive, bool afresh, int *fd);
