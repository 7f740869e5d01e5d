// The part of a container that holds one tool run: runs/N/ of a bundle, or all of anything else.
#pragma once

#include "bundle/container.h"

struct fp_input {
	const struct container *container;
	char *folder; // "runs/N/", or ""
	file_list files;
	fact_list facts;          // from runs/N/run
	const fact_list *options; // for importers
	const void *reader;       // compared with each file's `winner`
	struct fp_strings claimed_folders;
};

typedef FP_ARRAY(struct fp_input) input_list;

// Splits a container into inputs, in the order of the runs' numbers.
void inputs_of_container(const struct container *container, input_list *inputs);
void inputs_deinit(input_list *inputs);
// Returns whether some importer won the file, read it or claimed its folder.
bool input_file_is_taken(const struct fp_input *input, const struct fp_file *file);
