// Writes a persistent index: one that the user keeps, as opposed to a cached one.
#pragma once

#include "index/db/writer.h"

struct import_outcome {
	size_t added, already_there;
	FP_ARRAY(struct fp_error *) failures; // of single inputs
};

// Adds `inputs` to the index at `path`, creating it if need be, and resolves its modules again with the symbols that
// are given now. The file is replaced atomically.
struct fp_error *persistent_import(const char *path, const string_list *inputs, const struct index_options *options,
								   struct import_outcome *outcome);
void import_outcome_deinit(struct import_outcome *outcome);
