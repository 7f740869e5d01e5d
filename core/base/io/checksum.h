// A checksum as fast as memory, against accidents only. It may differ between hosts, so it is for the cache alone.
#pragma once

#include "base/io/blob.h"

// Fails if the blob's bytes are not all there.
struct fp_error *checksum_of_blob(const struct blob *blob, uint64_t *checksum);
