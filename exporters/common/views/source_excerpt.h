// A few lines of source around a frame.
#pragma once

#include "analysis/frames/stack_frames.h"
#include "common/document.h"
#include "symbols/sources.h"

// Appends to a table of lines, unless `sources` is NULL or lacks the file.
void add_source_excerpt(struct document *document, struct table *table, struct sources *sources,
						const struct stack_frame *site);
