// Reads what an index knows about its modules beyond struct module. Strings are interned in the caller's table.
#pragma once

#include "index/read/profile.h"
#include "symbols/sources.h"

typedef FP_ARRAY(struct verdict) verdict_list;

// Appends each file that was considered for the module, with why it was used or refused.
void read_candidates(const struct profile *profile, uint32_t module, struct fp_strings *strings,
					 verdict_list *verdicts);
// Returns the build ID and checksum that help to find the source file `path` of a module.
struct source_hints read_source_hints(const struct profile *profile, uint32_t module, const char *path,
									  struct fp_strings *strings);

struct wanted_build {
	const char *build_id, *path; // the ID may be NULL
	uint32_t debuglink_crc;      // or 0
};

typedef FP_ARRAY(struct wanted_build) wanted_builds;

// Appends the builds that lack some file, sorted by path.
void read_wanted_builds(const struct profile *profile, struct fp_strings *strings, wanted_builds *builds);
