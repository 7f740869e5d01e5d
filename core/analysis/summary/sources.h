// The analyses that add to a summary, each in a file of its own. One that finds nothing of its kind in the input adds
// nothing. summary.c lists them.
#pragma once

#include "analysis/summary/conclusion.h"

// A source adds at most this many conclusions of one kind.
#define MOST_OF_A_KIND 10

typedef struct fp_error *summary_source(struct summary *summary);

summary_source conclude_on_crashes;
summary_source conclude_on_findings;
summary_source conclude_on_stalls;
summary_source conclude_on_waits;
summary_source conclude_on_cpu;
summary_source conclude_on_heap_growth;
summary_source conclude_on_gauges;
summary_source conclude_on_heap_peak;
summary_source conclude_on_board;
