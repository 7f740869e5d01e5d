// A checksum that is as fast as reading memory. It guards against accidents, not against tampering.
#pragma once

#include "base/io/blob.h"

// Fails if the blob's bytes are not all there.
struct fp_error *checksum_of_blob(const struct blob *blob, uint64_t *checksum);
