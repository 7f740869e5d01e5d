// All that an input holds, summed up in one document.
#pragma once

#include "common/memory_views.h"

// All that a format needs to write a report.
struct report {
	const struct selection *selection;
	const struct trust *trust;
	const struct findings *findings;
	const heap_runs *heaps;
	struct sources *sources;
	bool has_source; // else no source text may be written
};

struct fp_error *view_report(struct document *document, const char *input_name, const struct report *report,
							 bool full_names);
