// Finds the file that a run was imported from again, because an index holds none of a core's memory.
#pragma once

#include "index/read/profile.h"

// Appends the run's source, decompressed, to `fd`. `input` is what the user named: a bundle or a persistent index.
struct fp_error *run_source_copy(struct db *db, const struct run *run, const char *input, int fd);
