// Imports each file that an importer has won, and gathers the failures into one error.
#include "common/by_file.h"

#include <fieldprof/memory.h>

#define FAILURES_NAMED 10

struct fp_error *import_by_file(struct fp_sink *sink, struct fp_input *input, file_importer *import, void *context)
{
	struct fp_error *failures = NULL;
	size_t count = 0;
	for (size_t i = 0; i < fp_input_count(input); i++) {
		struct fp_file *file = fp_input_file(input, i);
		struct fp_error *error = fp_input_won(input, file) ? import(sink, file, context) : NULL;
		if (!error)
			continue;
		if (++count <= FAILURES_NAMED)
			failures = failures ? fp_error_wrap(failures, "%s; also", fp_error_message(error)) : FP_MOVE(error);
		fp_error_free(error);
	}
	return count > FAILURES_NAMED ? fp_error_wrap(failures, "%zu files cannot be read, among them", count) : failures;
}
