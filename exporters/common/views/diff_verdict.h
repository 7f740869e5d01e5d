// A comparison in words, for the head of its text and of its page. The caller frees the results.
#pragma once

#include "analysis/diff/comparison.h"

// Returns the side's name with its board, release and date, as far as they are known.
char *diff_side_title(const struct comparison *comparison, enum side side);
// Returns a sentence for each thing that was compared.
char *diff_verdict(const struct comparison *comparison);
