// A forked process counts its parent's errors in its own summary. With %p in the log's name those errors are in another
// file, which may be another run, so this looks through all the logs of a folder for them.
#pragma once

#include "common/valgrind_text.h"

// Set `files` and `count`, and zero the rest.
struct log_folder {
	struct fp_file **files;
	size_t count;
	bool is_surveyed;
	FP_ARRAY(struct surveyed_process) processes;
	struct fp_map by_pid;
};

// At most how many error contexts the process had before its last leak check; 0 if no log of the folder has it.
uint64_t contexts_before_exit(struct log_folder *folder, int32_t pid);
void log_folder_deinit(struct log_folder *folder);
