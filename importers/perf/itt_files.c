// Finds the files of ITT annotations in an input, and the recording that each belongs to.
#include "itt_files.h"

#include "common/text.h"

bool is_itt_file(struct fp_file *file)
{
	return fp_bytes_start_with(fp_file_head(file), ITT_MAGIC);
}

static uint32_t folder_of_recording(const struct itt_files *files, const struct fp_file *recording)
{
	FP_AUTO_FREE char *path = fp_strdup(fp_file_path(recording));
	size_t length = folder_length(path);
	bool is_of_threads = length && strcmp(path + length, "data") == 0;
	path[length] = 0;
	uint32_t folder = fp_strings_find(&files->folders, path);
	if (folder || !is_of_threads)
		return folder;
	// A recording made with --threads is a folder that holds `data`.
	path[length - 1] = 0;
	path[folder_length(path)] = 0;
	return fp_strings_find(&files->folders, path);
}

void itt_files_find(const struct fp_input *input, struct itt_files *files)
{
	FP_AUTO_FREE file_group recordings = {0};
	*files = (struct itt_files){0};
	FP_RESIZE(&files->by_folder, 1);
	for (size_t i = 0; i < fp_input_count(input); i++) {
		struct fp_file *file = fp_input_file(input, i);
		if (!fp_input_won(input, file))
			continue;
		if (!is_itt_file(file)) {
			FP_PUSH(&recordings, file);
			continue;
		}
		uint32_t folder = fp_strings_add(&files->folders, fp_file_path(file), folder_length(fp_file_path(file)));
		FP_RESIZE(&files->by_folder, files->folders.texts.count + 1);
		FP_PUSH(&files->by_folder.items[folder], file);
	}
	FP_AUTO_FREE bool *has_recording = fp_alloc(files->by_folder.count, sizeof(bool));
	FP_EACH (recording, &recordings)
		has_recording[folder_of_recording(files, *recording)] = true;
	for (size_t folder = 1; folder < files->by_folder.count; folder++)
		FP_EACH (file, &files->by_folder.items[folder])
			if (has_recording[folder])
				fp_strings_id(&files->names_beside_recordings, basename(fp_file_path(*file)));
}

const file_group *itt_files_beside(const struct itt_files *files, const struct fp_file *recording)
{
	return &files->by_folder.items[folder_of_recording(files, recording)];
}

bool itt_file_has_recording(const struct itt_files *files, const struct fp_file *file)
{
	return fp_strings_find(&files->names_beside_recordings, basename(fp_file_path(file)));
}

void itt_files_deinit(struct itt_files *files)
{
	FP_EACH (group, &files->by_folder)
		FP_ARRAY_FREE(group);
	FP_ARRAY_FREE(&files->by_folder);
	fp_strings_deinit(&files->folders);
	fp_strings_deinit(&files->names_beside_recordings);
}
