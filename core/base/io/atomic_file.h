// Replaces a file atomically: a reader sees the old file or the new one, however the writer ends.
//
// The new file is an O_TMPFILE until it is complete, so even SIGKILL leaves nothing behind. On file systems without
// O_TMPFILE (NFS, FAT) it is a hidden file, which a signal handler removes, or else the next writer in that folder.
#pragma once

#include <fieldprof/error.h>

#include <stdbool.h>

struct atomic_file {
	char *target;
	char *path; // opens the draft within this process; NULL once it is committed
	int fd;

	char *hidden_name; // beside the target
	int folder;        // holds the lock of a draft that has no name; else -1
};

// Waits for any other writer of `target`, then opens an empty temporary file.
struct fp_error *atomic_file_open(struct atomic_file *atomic, const char *target);
struct fp_error *atomic_file_commit(struct atomic_file *atomic);
// Removes the temporary file unless it was committed. Accepts a zeroed struct.
void atomic_file_deinit(struct atomic_file *atomic);

bool is_temporary_name(const char *name);
// Removes all temporary files. It is safe to call from a signal handler that ends the program.
void atomic_files_remove_all(void);
