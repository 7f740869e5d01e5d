// The tables of a comparison's costs.
#pragma once

#include "analysis/diff/comparison.h"
#include "common/document.h"

// `limit` and `shows_noise` are as in struct diff_view.
void view_cost_diff(struct document *document, const struct comparison *comparison, size_t limit, bool shows_noise);
