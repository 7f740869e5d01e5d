// Restates a selection so that it can be compared with one of another build. It keeps physical frames only, uses names
// that survive a rebuild, and drops the modules, whose file names contain versions.
#pragma once

#include "analysis/selection.h"

// It borrows from the original, and points into itself: it must not be moved.
struct comparable {
	struct profile profile;
	struct selection selection;
};

// Names go into `names`, so that those of two sides are equal pointers. `across_architectures` also drops parameters
// and template arguments, whose types differ in width.
void comparable_init(struct comparable *comparable, const struct selection *original, struct fp_strings *names,
					 bool across_architectures);
void comparable_deinit(struct comparable *comparable);

// Returns the name without the suffixes that compilers give to clones (.isra.0, .cold, .llvm.123) and without Rust's
// hash.
char *canonical_name(const char *function);
