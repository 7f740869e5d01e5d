// trace-cmd's trace.dat, in versions 6 and 7.
#pragma once

#include <fieldprof/importer.h>

// Each buffer that has events becomes a run.
struct fp_error *import_trace_dat(struct fp_sink *sink, struct fp_file *file);
