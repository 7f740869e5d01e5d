// The SHA256SUMS member, as sha256sum writes it.
#pragma once

#include "base/digest.h"

#include <fieldprof/map.h>

struct checksums {
	struct fp_strings paths;
	FP_ARRAY(struct digest) digests; // by path id - 1
	size_t bad_lines;
};

void checksums_parse(struct checksums *sums, struct fp_bytes text);
// Returns NULL if `path` is not listed.
const char *checksums_get(const struct checksums *sums, const char *path);
void checksums_deinit(struct checksums *sums);
