// Takes the members out of an archive, hashing each. They go into one nameless scratch file, so no member name ever
// becomes a host path.
#pragma once

#include "base/io/decoder.h"
#include "bundle/file.h"

struct unpacker;

// `path` may be "-", or name a split bundle. Sets `unpacker` to NULL for a regular file that is neither an archive nor
// compressed.
struct fp_error *unpacker_open(const char *path, struct unpacker **unpacker);
// Returns the next regular member, without its bytes yet, or NULL at the end. The caller owns the file, and must keep
// it until the unpacker is destroyed.
struct fp_error *unpacker_next(struct unpacker *unpacker, struct fp_file **file);
// One of these three must follow for each member: copy its bytes, only hash them, or leave them to be read as a stream.
struct fp_error *unpacker_keep(struct unpacker *unpacker, struct fp_file *file);
struct fp_error *unpacker_hash(struct unpacker *unpacker, struct fp_file *file);
struct fp_error *unpacker_stream(struct unpacker *unpacker, struct fp_file *file);
// Reads what is left of a streamed member, so that it has a digest. unpacker_next may then go on.
struct fp_error *unpacker_end_stream(struct unpacker *unpacker);
const struct unpack_damage *unpacker_damage(const struct unpacker *unpacker);
void unpacker_destroy(struct unpacker *unpacker);
