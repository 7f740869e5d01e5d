// Keeps the paths that calls name inside the server's root.
#pragma once

#include <fieldprof/error.h>

// Resolves `path` from `root`, which is a real path. The error is the same for a path that leaves the root and for one
// that does not exist, so that a call learns nothing of what lies outside. The caller frees the result.
struct fp_error *root_resolve(const char *root, const char *path, char **resolved);
