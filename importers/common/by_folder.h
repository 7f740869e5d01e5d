// For tools whose run is all their files in one folder.
#pragma once

#include <fieldprof/importer.h>

// Gets the files of one folder that the importer has won, in order of their names; at least one.
typedef struct fp_error *folder_importer(struct fp_sink *sink, struct fp_file **files, size_t count);

struct fp_error *import_by_folder(struct fp_sink *sink, struct fp_input *input, folder_importer *import);
