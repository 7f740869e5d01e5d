// The headings of reports in Memcheck's text log, which does not name their kinds as the XML does.
#pragma once

#include "memcheck/run.h"

// The kind that the XML gives a report with this heading, or NULL. A leak's sizes go into `report`.
const char *kind_of_heading(struct fp_bytes heading, struct report *report);
// A message of the program's that lacks a newline has Valgrind's next heading on its line. Returns that heading, or
// nothing.
struct fp_bytes heading_after_message(struct fp_bytes line);
