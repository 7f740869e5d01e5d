// The board's script, whole or reduced to some tools.
#pragma once

#include "base/text.h"

struct collector_choice {
	const char *only; // tools joined by commas; NULL for all
	bool omit_known;  // build in the IDs of the binaries that the store has
};

// The caller frees `*script`.
struct fp_error *collector_script(struct collector_choice choice, char **script);
