// The kinds of finding that Valgrind's tools report, and how grave each is.
#pragma once

#include <stdbool.h>

enum finding_level { LEVEL_NOTE, LEVEL_WARNING, LEVEL_ERROR };

struct finding_kind {
	const char *name;
	enum finding_level level;
	const char *suppression; // its type in a suppression file, less any size; NULL if it has none
	const char *summary;
};

// From the worst to the least, ending with an entry that has no name.
extern const struct finding_kind finding_kinds[];

// A kind that is not listed gets the entry "Unknown".
const struct finding_kind *finding_kind_named(const char *name);
bool kind_is_leak(const char *name);
// Returns "error", "warning" or "note".
const char *level_name(enum finding_level level);
