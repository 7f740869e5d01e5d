// Function names as people read and type them.
#pragma once

#include <stdbool.h>

// Returns the name without return type, parameters, template arguments and ABI tags, as in "ns::Box<…>::put". A clone
// keeps its suffix.
char *short_name(const char *function);
// Level 0 is the short name, and the last level the whole one. Those between keep template arguments or parameters.
#define NAME_LEVELS 6
char *name_at_level(const char *function, unsigned level);
// Returns whether `typed` means this function: its whole name, or its short one with or without leading scopes.
bool name_matches(const char *typed, const char *function);
// Does the same, and also takes a glob with * or ?, which may match any of the forms in this file.
bool name_matches_glob(const char *glob, const char *function);

// Returns the name without the suffixes of clones and parts (.isra.0, .cold, .llvm.123), and without Rust's hash.
char *canonical_name(const char *function);
// Returns the short canonical name without any mark of template arguments, as in "ns::Box::put".
char *plain_name(const char *function);
// Returns the part of a name that is the same in every build, inlined or not: "put" for "int ns::Box<long>::put(size_t)
// [clone .cold]". Fingerprints rest on it.
char *bare_name(const char *function);
