// Findings as a document.
#pragma once

#include "common/document.h"
#include "common/finding_text.h"

struct findings_view {
	size_t limit; // people see so many, or all for 0; scripts always get all
	bool full_names;
};

void view_findings(struct document *document, const struct findings_report *report, struct findings_view view);
