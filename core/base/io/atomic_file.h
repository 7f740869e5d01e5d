// Replaces a file atomically: a reader sees the old file or the new one, however the writer ends.
//
// The new content goes to a hidden file beside the target. Ctrl-C and the like remove that file. After SIGKILL or a
// power cut, the next process that writes to the folder does.
#pragma once

#include <fieldprof/error.h>

#include <stdbool.h>

struct atomic_file {
	char *target;
	char *path; // of the hidden file; NULL once it is committed
	int fd;
};

// Waits for any other writer of `target`, then opens an empty temporary file.
struct fp_error *atomic_file_open(struct atomic_file *atomic, const char *target);
struct fp_error *atomic_file_commit(struct atomic_file *atomic);
// Removes the temporary file unless it was committed. Accepts a zeroed struct.
void atomic_file_deinit(struct atomic_file *atomic);

bool is_temporary_name(const char *name);
// Removes all temporary files. It is safe to call from a signal handler that ends the program.
void atomic_files_remove_all(void);
