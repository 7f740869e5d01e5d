// Loads an input for the commands that need a scheduling trace.
#pragma once

#include "cli/loaded_profile.h"

// Fails if the chosen runs have no trace. The caveats are those that bear on one.
struct fp_error *loaded_trace_open(const char *path, struct loaded_profile *loaded);
