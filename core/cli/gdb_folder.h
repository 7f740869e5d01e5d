// Lays a crash out for GDB: its core, its binaries and debug files, the sources of its stacks, and a script that opens
// them.
#pragma once

#include "analysis/crashes/crash.h"
#include "cli/loaded_profile.h"

// `folder` must not exist yet. `input` is what the user named.
struct fp_error *gdb_folder_write(const char *folder, const char *input, const struct loaded_profile *loaded,
								  const struct crash *crash);
