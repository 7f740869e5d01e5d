// Whether two inputs are the same one.
#pragma once

#include "bundle/container.h"

// Tells inputs apart by content, whatever they are called and however they are packed.
struct digest container_identity(struct container *container);
// The same for every copy of one bundle, whole or not, that has its checksums. Empty for other inputs.
struct digest container_origin(struct container *container);
// Changes whenever the input at `path` does, without reading it.
struct fp_error *container_signature(const char *path, struct digest *signature);
