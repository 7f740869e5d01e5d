#pragma once

#include "symbols/elf/kallsyms.h"

// A kallsyms, parsed at most once.
struct kallsyms_source {
	bool was_sought;
	const char *name;
	struct future *parsing; // while the fields below are not ready
	char *text;             // where it is not to be read from `name`
	size_t size;
	struct kallsyms *kallsyms;
	char *damage;
};

// Starts parsing `text`, or else the file `name`. future_finish(parsing) waits for the result.
void kallsyms_source_start(struct kallsyms_source *source);
void kallsyms_source_deinit(struct kallsyms_source *source);
