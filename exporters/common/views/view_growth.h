// How a heap changes: the sites that keep growing, and the difference between two snapshots.
#pragma once

#include "analysis/heap/growth.h"
#include "common/document.h"

// Returns the sentence that answers whether anything grows. `runs` are all that were looked at.
const char *growth_verdict(struct document *document, const struct heap_growth *growth, const heap_runs *runs);
void view_growth(struct document *document, const struct profile *profile, const struct heap_growth *growth,
				 const heap_runs *runs);
// Both snapshots are detailed. People see no change below `min_share` of all changes.
void view_snapshot_changes(struct document *document, const struct heap *heap, const struct heap_snapshot *before,
						   const struct heap_snapshot *after, double min_share);
