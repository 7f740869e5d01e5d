// A sample file's path says whose samples it holds:
//   SESSION/APP/{dep}/IMAGE[/{cg}/CALLEE]/EVENT.COUNT.UNITMASK.TGID.TID.CPU
#pragma once

#include <fieldprof/cursor.h>

// Parts of the path, which must outlive them.
struct image_name {
	struct fp_bytes name; // a path with its first slash, or an anonymous region's label
	bool is_anonymous;
	uint64_t start; // of an anonymous region
	uint64_t tgid;
};

struct sample_path {
	struct fp_bytes session_folder; // with its last slash, or empty
	struct image_name application, image, callee;
	bool has_arcs;
	struct fp_bytes event;
	uint64_t period, unit_mask;
	int32_t pid, tid, cpu; // -1 where they were not separated
};

bool sample_path_parse(const char *path, struct sample_path *parsed);
// "current", "previous" or a saved session's name. The caller frees it.
char *sample_path_session(const struct sample_path *parsed);
