// Function names as people read and type them.
#pragma once

#include <stdbool.h>

// Returns the name without return type, parameters, template arguments and ABI tags, as in "ns::Box<…>::put". A clone
// keeps its suffix.
char *short_name(const char *function);
// Returns whether `typed` means this function: its whole name, or its short one with or without leading scopes.
bool name_matches(const char *typed, const char *function);
