// Replaces a file in one step: whoever looks sees the old one or the new one, however the writer ends.
// A draft has no name until it is whole, so even SIGKILL leaves nothing. Where the file system cannot do that (NFS,
// FAT) it is a hidden file, which Ctrl-C and the like remove, and otherwise the next draft in that folder.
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

// Waits for any other writer of `target`, then gives an empty draft.
struct fp_error *atomic_file_open(struct atomic_file *atomic, const char *target);
struct fp_error *atomic_file_commit(struct atomic_file *atomic);
// Removes the draft unless it was committed. Accepts a zeroed one.
void atomic_file_deinit(struct atomic_file *atomic);

bool is_temporary_name(const char *name);
// For a signal handler that ends the program.
void atomic_files_remove_all(void);
