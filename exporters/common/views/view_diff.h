// A comparison as a document.
#pragma once

#include "analysis/diff/comparison.h"
#include "common/document.h"

struct diff_view {
	size_t limit;     // caps the functions, the sites and the unchanged findings, or is 0. Flagged changes always show
	bool shows_noise; // people also see the functions that are not flagged, as scripts always do
};

void view_comparison(struct document *document, const struct comparison *comparison, const struct diff_view *view);
// Returns a new string such as "--fail-on slower: the self cost of f grew from 6.00 ms to 46.0 ms (+40.0 ms, +666.7%)".
char *gate_failure_sentence(const struct gate_failure *failure);
