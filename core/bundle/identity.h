// Tells whether two inputs are the same.
#pragma once

#include "bundle/container.h"

// Returns a hash of the input's content, whatever it is called and however it is packed.
struct digest container_identity(struct container *container);
// Returns the same hash, except that a huge file without a listed checksum counts only by its size and head. That tells
// recordings apart, but not a sound copy from a damaged one. The cache uses it, and so did indexes of format 1.
struct digest container_quick_identity(struct container *container);
// Returns a hash that every copy of one bundle shares, damaged or not, if it has its checksums. It is empty for other
// inputs.
struct digest container_origin(struct container *container);
// Computes a signature that changes whenever the input at `path` does, without reading its content.
struct fp_error *container_signature(const char *path, struct digest *signature);
