// A bundle that the collector split into NAME.001, NAME.002, ...
#pragma once

#include "base/archives.h"

#include <stddef.h>
#include <stdint.h>

struct parts {
	char **paths; // in order
	size_t count;
	uint64_t size;
};

// `path` is NAME or any part. Leaves `parts` empty if it is neither; a missing part before the last is an error.
struct fp_error *parts_find(const char *path, struct parts *parts);
// As archive_read_open. `parts` must outlive the reading.
int parts_open(const struct parts *parts, struct archive *archive);
void parts_deinit(struct parts *parts);
