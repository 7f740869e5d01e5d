// A watch as a document.
#pragma once

#include "analysis/heap/gauges.h"
#include "common/document.h"

// People see only the processes that grow if there are many, unless `lists_all`.
void view_gauges(struct document *document, const struct gauges *gauges, bool shows_only_growth, bool lists_all);
// Adds only the tables of levels.
void view_gauge_levels(struct document *document, const struct gauges *gauges, bool lists_all);
