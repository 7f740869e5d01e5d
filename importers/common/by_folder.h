// For tools whose run is all their files in one folder.
#pragma once

#include <fieldprof/importer.h>
#include <fieldprof/memory.h>

// Imports the folder of file `first`, and marks in `is_done` the files that it took.
typedef struct fp_error *folder_importer(struct fp_sink *sink, struct fp_input *input, size_t first, bool *is_done);

static inline struct fp_error *import_by_folder(struct fp_sink *sink, struct fp_input *input, folder_importer *import)
{
	FP_AUTO_FREE bool *is_done = fp_alloc(fp_input_count(input), sizeof(bool));
	for (size_t i = 0; i < fp_input_count(input); i++)
		if (!is_done[i] && fp_input_won(input, fp_input_file(input, i)))
			FP_TRY(import(sink, input, i, is_done));
	return NULL;
}
