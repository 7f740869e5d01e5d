// For tools whose run is one file.
#pragma once

#include <fieldprof/importer.h>

typedef struct fp_error *file_importer(struct fp_sink *sink, struct fp_input *input, struct fp_file *file);

// A file that fails does not stop the others, and the error names every failure.
static inline struct fp_error *import_by_file(struct fp_sink *sink, struct fp_input *input, file_importer *import)
{
	struct fp_error *failures = NULL;
	for (size_t i = 0; i < fp_input_count(input); i++) {
		struct fp_file *file = fp_input_file(input, i);
		struct fp_error *error = fp_input_won(input, file) ? import(sink, input, file) : NULL;
		if (error && failures) {
			failures = fp_error_wrap(failures, "%s; also", fp_error_message(error));
			fp_error_free(error);
		} else if (error) {
			failures = error;
		}
	}
	return failures;
}
