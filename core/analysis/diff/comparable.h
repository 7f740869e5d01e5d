// A selection restated so that it can be set against one of another build: physical frames only, under names that
// survive a rebuild, and without modules, whose names hold versions.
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

// Without what compilers append to clones and parts (.isra.0, .cold, .llvm.123), and without Rust's hash.
char *canonical_name(const char *function);
