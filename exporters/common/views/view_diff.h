// A comparison as a document.
#pragma once

#include "analysis/diff/comparison.h"
#include "common/document.h"

// `limit` (0 for none) caps the functions, the sites and the unchanged findings; flagged changes always show.
void view_comparison(struct document *document, const struct comparison *comparison, size_t limit);
