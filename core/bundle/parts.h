// A bundle that the collector split into NAME.001, NAME.002, ...
#pragma once

#include <fieldprof/error.h>

#include <stddef.h>

struct parts {
	char **paths; // in order
	size_t count;
};

// `path` is NAME or any part. Leaves `parts` empty if it is neither; a missing part before the last is an error.
struct fp_error *parts_find(const char *path, struct parts *parts);
void parts_deinit(struct parts *parts);
