// Replaces a file in one step: whoever looks sees the old one or the new one, however the writer ends.
// The draft lies beside its target and doubles as the lock among writers. One left by SIGKILL is taken over by the
// next writer; Ctrl-C and the like remove it.
#pragma once

#include <fieldprof/error.h>

struct draft {
	char *target, *path;
	int fd;
};

// Waits for any other writer of `target`, then gives an empty draft.
struct fp_error *draft_open(struct draft *draft, const char *target);
// Fills the draft with a copy of the file at `path`.
struct fp_error *draft_copy(struct draft *draft, const char *path);
struct fp_error *draft_commit(struct draft *draft);
// Removes the draft unless it was committed. Accepts a zeroed one.
void draft_deinit(struct draft *draft);
