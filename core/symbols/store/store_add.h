// Puts files into the build-ID store. Any number of writers may do so at once.
#pragma once

#include "symbols/sources.h"

struct store_tally {
	size_t added, already_there; // ELF files
	size_t without_id;           // skipped: nothing could ever show that one of them ran
	size_t sources, damaged;
};

// Adds what `user_files->symbols` hold, and the sources that their debug files name, as far as they are found there or
// through the other options. Files that cannot be read are reported on standard error, and counted.
struct fp_error *store_add(const char *store, const struct symbol_options *user_files,
						   const struct source_options *source_options, struct store_tally *tally);
