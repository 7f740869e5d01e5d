// One module on its way through writer_resolve.
#pragma once

#include "index/resolve/address_translation.h"

// The addresses to name in one build.
struct lookup {
	struct module_files *files;
	struct symbolization symbolization;
};

struct job {
	struct stored_module *module;
	bool run_has_map_offsets;
	bool is_late;               // symbols are being added to an index, with no input being read
	translated_list translated; // only those whose names may improve
	struct lookup *lookup;      // has all those addresses
	struct lookup alone;        // for a job that cannot share one
};

typedef FP_ARRAY(struct job) job_list;
