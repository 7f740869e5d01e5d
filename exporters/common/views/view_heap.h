// A heap profile as a document.
#pragma once

#include "analysis/heap/growth.h"
#include "common/document.h"

struct heap_view {
	const struct heap_snapshot *shown; // whose tree; may be NULL
	double min_share;                  // people see no lighter branches
	unsigned width;                    // of the chart, in columns; 0 for the usual
	bool lists_snapshots;              // for people too
	bool is_unfolded;                  // people see the frames of containers and wrappers too
	// With either of these, people see no tree.
	const struct heap_growth *growth;
	const struct heap_snapshot *before; // is compared with `shown`
};

// `runs` are all that could have been shown.
void view_heap(struct document *document, const struct heap *heap, const heap_runs *runs, struct heap_view view);
