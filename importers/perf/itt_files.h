// Which files of an input hold ITT annotations, and of which recordings.
#pragma once

#include <fieldprof/input.h>
#include <fieldprof/map.h>

#define ITT_MAGIC "FPROFITT"

typedef FP_ARRAY(struct fp_file *) file_group;

struct itt_files {
	struct fp_strings folders;
	FP_ARRAY(file_group) by_folder;
	struct fp_strings names_beside_recordings;
};

bool is_itt_file(struct fp_file *file);
void itt_files_find(const struct fp_input *input, struct itt_files *files);
const file_group *itt_files_beside(const struct itt_files *files, const struct fp_file *recording);
// Whether a recording reads it, or a copy: `pack` may add a second one, from where the program left it.
bool itt_file_has_recording(const struct itt_files *files, const struct fp_file *file);
void itt_files_deinit(struct itt_files *files);
