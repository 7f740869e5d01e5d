// Modules of which a tool gives only the name, as perf spells it.
#pragma once

#include <fieldprof/importer.h>

enum fp_module_kind kind_of_module(const char *path);
// `build_id` is in hex, and is ignored if it is anything else. Returns 0 for no path, or for "[unknown]".
fp_module add_named_module(struct fp_sink *sink, const char *path, struct fp_bytes build_id);
