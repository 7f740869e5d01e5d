// A summary as a document.
#pragma once

#include "analysis/summary/summary.h"
#include "common/document.h"
#include "symbols/sources.h"

// People see so many conclusions unless they ask for more.
#define CONCLUSIONS_SHOWN 5

// People see `limit` conclusions, or all for 0. Scripts always get all.
void view_summary(struct document *document, const struct summary *summary, size_t limit);
// Adds the whole call path and the source lines of each of those conclusions. `sources` may be NULL.
void view_summary_evidence(struct document *document, const struct summary *summary, size_t limit,
						   struct sources *sources);
// Returns the sentences that stand above the conclusions. The caller frees the result.
char *summary_overview_text(const struct summary *summary);
// Returns the short path with its share, or NULL. The caller frees the result.
char *conclusion_path_text(const struct summary *summary, const struct conclusion *conclusion);
// Returns the spread over a fleet with its outliers, or NULL. The caller frees the result.
char *conclusion_fleet_text(const struct conclusion *conclusion);
