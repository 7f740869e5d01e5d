// Makes one function one row for people. Formats for scripts keep every name as it was recorded.
#pragma once

#include "index/read/profile.h"

// Drops the suffixes of compilers' clones from all frames. With several bundles, it also gives the versions of one
// module a shared name.
void profile_merge_names(struct profile *profile);
// Returns "libfoo.so" for "libfoo-1.2.so.3". The kernel and generated code have one name each, which is not for
// showing.
char *module_family_name(const struct module *module);
