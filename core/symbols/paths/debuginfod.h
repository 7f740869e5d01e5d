// A debuginfod client, through curl. It asks only the servers that it is given: DEBUGINFOD_URLS plays no part.
#pragma once

#include <fieldprof/error.h>

#include <stdbool.h>

// `request` is such as "buildid/ID/debuginfo". Gives the path of a copy in the cache, which is reused if it has that
// ID. A server that cannot be reached is not tried again by this process. One thread at a time.
struct fp_error *debuginfod_fetch(const char *server, const char *request, const char *build_id, char **path);
bool debuginfod_has(const char *server, const char *request);
