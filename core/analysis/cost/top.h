// A flat profile: self and total weight for each combination of some keys.
#pragma once

#include "analysis/cost/top_row.h"

// Computes the rows, sorted by event and then by descending weight.
void top_compute(const struct selection *selection, key_set keys, bool by_total, top_rows *rows);
