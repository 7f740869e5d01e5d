// One report of `vtune -report`, or a grid copied from the GUI.
#pragma once

#include <fieldprof/importer.h>

// Takes the result directory.
#define REPORT_COMMAND \
	"`vtune -report hotspots -r %s -format csv -csv-delimiter comma -report-output hotspots.csv` (or -report top-down, for call stacks)"

struct fp_error *import_report(struct fp_sink *sink, struct fp_file *file);
