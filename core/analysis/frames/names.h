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
