// All that an input holds, summed up in one document.
#pragma once

#include "analysis/frames/frame_filter.h"
#include "analysis/summary/summary.h"
#include "common/document.h"
#include "symbols/sources.h"

// All that a format needs to write a report.
struct report {
	const struct selection *selection;
	const struct trust *trust;
	const struct findings *findings;
	const heap_runs *heaps;
	struct sources *sources; // NULL if no source text may be written
	const struct summary *summary;
	const struct frame_filter *frames;
};

struct fp_error *view_report(struct document *document, const char *input_name, const struct report *report,
							 bool full_names);
