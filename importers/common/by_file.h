// For tools whose run is one file.
#pragma once

#include <fieldprof/importer.h>

typedef struct fp_error *file_importer(struct fp_sink *sink, struct fp_file *file, void *context);

// A file that fails does not stop the others. The error names the first failures, and counts the rest.
struct fp_error *import_by_file(struct fp_sink *sink, struct fp_input *input, file_importer *import, void *context);
