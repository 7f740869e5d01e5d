// Decides which frames are the user's own code. This one classification serves every analysis, and the page.
#pragma once

#include "index/read/profile.h"

enum code_kind {
	CODE_OWN = 1,
	CODE_LIBRARY, // own, but in an installed library that has no lines, so its caller is the better place to point at
	CODE_RUNTIME, // the loader, the vDSO, a language's runtime or standard library, an allocator, or a tool's runtime
	CODE_KERNEL,
	CODE_UNKNOWN, // no code at all, such as the mark of a truncated stack, or an address in no module
};

// `depth` is 0 for the location's innermost frame. The answer is kept in the profile, so threads must not share this.
enum code_kind code_of_frame(const struct profile *profile, const struct location *location, uint32_t depth);

static inline bool code_is_own(enum code_kind code)
{
	return code == CODE_OWN || code == CODE_LIBRARY;
}

// Recognises the C library, its parts and its loader.
bool is_c_library(const char *path);
// Recognises the C library's inner names for its functions, such as __GI___libc_malloc. The name may be NULL.
bool is_c_library_alias(const char *function);
// Recognises the C library, the C++ runtimes, and the profiling tool's own libraries.
bool is_runtime_module(const struct module *module);
// Returns whether the module lies in one of the system's library folders.
bool is_installed_library(const char *path);
// Returns whether the glob matches the path or its last component. The path may be NULL.
bool path_matches(const char *glob, const char *path);
