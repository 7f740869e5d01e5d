#pragma once

#include <stdbool.h>

// Returns the C++, D or Rust (legacy or v0) name behind a symbol, with parameters; NULL if it is not mangled.
char *demangle(const char *symbol);
// GNAT's names look like C ones with two underscores, so only a caller who knows the language may decode them.
char *demangle_ada(const char *symbol);
bool is_ada_source(const char *path);
