// What the importers declare about their events, findings and runtime libraries, with the defaults of importer ABI 1.
#pragma once

#include <fieldprof/importer.h>

// Returns the flags (of enum fp_event_flag) of an event whose importer sets none.
unsigned default_event_flags(const char *name, enum fp_unit unit);
// Returns whether some importer declares the library at `path` to be its tool's own.
bool is_tool_runtime(const char *path);

struct declared_kind {
	const struct fp_importer *importer; // NULL if it is not loaded
	struct fp_finding_kind kind;
};

// Looks the kind up among those of the importer with that name, then among all others, and else makes one up.
struct declared_kind find_finding_kind(const char *importer, const char *name);
