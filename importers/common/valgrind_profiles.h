// For Valgrind's profilers, which write a file for each process at its end. The logs beside it give the load map.
#pragma once

#include "common/load_map.h"

#include <fieldprof/importer.h>

struct valgrind_profiler {
	const char *name, *banner;
	bool (*is_output)(struct fp_file *file);
	// Sets `pid` to that of the profiled process, or to 0 if nothing tells.
	struct fp_error *(*read_output)(struct fp_sink *sink, struct fp_file *file, const struct load_map *map,
									int32_t *pid);
};

int bid_on_valgrind_profile(const struct valgrind_profiler *profiler, struct fp_file *file);
// `files` are those of one folder.
struct fp_error *import_valgrind_profiles(const struct valgrind_profiler *profiler, struct fp_sink *sink,
										  struct fp_file **files, size_t count);
