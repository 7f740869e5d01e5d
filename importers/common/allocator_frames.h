// Recognises the allocator's own frames on top of a stack. An allocation belongs to the code that called them.
#pragma once

#include <fieldprof/importer.h>

// `name` may be mangled or not.
bool is_allocator_function(struct fp_bytes name);
// Goes by the symbol where the module's files give one. Otherwise it guesses that the C++ library's code is operator
// new, if `is_innermost` says that it called malloc itself.
bool is_allocator_frame(struct fp_sink *sink, const struct fp_location_info *location, const char *path,
						bool is_innermost);
