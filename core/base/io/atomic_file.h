// Replaces a file in one step: whoever looks sees the old one or the new one, however the writer ends.
// A draft has no name until it is whole, so even SIGKILL leaves nothing. Where the file system cannot do that (NFS,
// FAT) it is a hidden file, which Ctrl-C and the like remove, and otherwise the next draft in that folder.
#pragma once

#include <fieldprof/error.h>

#include <stdbool.h>

struct draft {
	char *target;
	char *path; // opens the draft within this process; NULL once it is committed
	int fd;

	char *hidden_name; // beside the target
	int folder;        // holds the lock of a draft that has no name; else -1
};

// Waits for any other writer of `target`, then gives an empty draft.
struct fp_error *draft_open(struct draft *draft, const char *target);
struct fp_error *draft_commit(struct draft *draft);
// Removes the draft unless it was committed. Accepts a zeroed one.
void draft_deinit(struct draft *draft);

bool is_draft_name(const char *name);
// For a signal handler that ends the program.
void drafts_remove_all(void);
