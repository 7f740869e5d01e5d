// One session while it is read.
#pragma once

#include "sample_file.h"
#include "sample_path.h"

#include <fieldprof/importer.h>
#include <fieldprof/map.h>

struct session_file {
	struct fp_file *file;
	struct sample_path path;
	struct sample_file header; // its nodes are not kept
	bool is_sound;
};

// Imports `count` files that share a session folder, as one run.
void import_session(struct fp_sink *sink, const struct fp_input *input, struct session_file *files, size_t count);
// Reports the counters in the session's stats/ folder.
void count_lost_samples(struct fp_sink *sink, const struct fp_input *input, const char *session_folder);
