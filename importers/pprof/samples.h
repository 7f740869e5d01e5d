// A profile's sample types and samples.
#pragma once

#include "pprof/tables.h"

// Adds them to the current run.
void report_samples(struct tables *tables, struct fp_cursor profile);
