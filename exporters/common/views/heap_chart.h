// The heap over time, drawn in block characters.
#pragma once

#include "analysis/heap/heap.h"
#include "common/document.h"

// `shown` is marked, and may be NULL. A `width` of 0 gives the usual one.
void view_heap_chart(struct document *document, const struct heap *heap, const struct heap_snapshot *shown,
					 unsigned width);
