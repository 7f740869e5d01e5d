// An index that the user keeps.
#pragma once

#include "index/db/writer.h"

struct import_outcome {
	size_t added, already_there;
	FP_ARRAY(struct fp_error *) failures; // of single inputs
};

// Adds `inputs` to the index at `path`, creating it if need be, and lets what it held take the symbols on offer.
// The file changes in one step, or not at all.
struct fp_error *persistent_import(const char *path, const string_list *inputs, const struct index_options *options,
								   struct import_outcome *outcome);
void import_outcome_deinit(struct import_outcome *outcome);
