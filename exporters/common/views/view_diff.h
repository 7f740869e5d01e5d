// A comparison as a document.
#pragma once

#include "analysis/diff/comparison.h"
#include "common/document.h"

// `limit` (0 for none) caps the functions, the sites and the unchanged findings; flagged changes always show.
void view_comparison(struct document *document, const struct comparison *comparison, size_t limit);
// Returns a new string such as "--fail-on slower: the self cost of f grew from 6.00 ms to 46.0 ms (+40.0 ms, +666.7%)".
char *gate_failure_sentence(const struct gate_failure *failure);
