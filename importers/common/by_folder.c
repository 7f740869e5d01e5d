// Groups the files that an importer has won by their folder.
#include "common/by_folder.h"

#include "common/text.h"

typedef FP_ARRAY(struct fp_file *) file_group;

struct fp_error *import_by_folder(struct fp_sink *sink, struct fp_input *input, folder_importer *import)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings names = {0};
	FP_AUTO_ARRAY(file_group) folders = {0};
	for (size_t i = 0; i < fp_input_count(input); i++) {
		struct fp_file *file = fp_input_file(input, i);
		if (!fp_input_won(input, file))
			continue;
		uint32_t folder = fp_strings_add(&names, fp_file_path(file), folder_length(fp_file_path(file)));
		FP_RESIZE(&folders, names.texts.count);
		FP_PUSH(&folders.items[folder - 1], file);
	}
	struct fp_error *error = NULL;
	FP_EACH (files, &folders) {
		error = error ? error : import(sink, files->items, files->count);
		FP_ARRAY_FREE(files);
	}
	return error;
}
