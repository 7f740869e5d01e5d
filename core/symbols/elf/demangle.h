#pragma once

// Returns the C++ or Rust (legacy or v0) name behind a symbol, with parameters; NULL if it is not mangled.
char *demangle(const char *symbol);
