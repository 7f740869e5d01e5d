// What a report's columns hold, by their titles.
#pragma once

#include "table.h"

#include <fieldprof/importer.h>

enum role { FUNCTION, FULL_FUNCTION, MODULE, SOURCE_FILE, SOURCE_LINE, PID, TID, PROCESS, THREAD, ROLE_COUNT };

// What an indented row is to the row above it.
enum shape { FLAT, CALLEES, CALLERS };

struct measure {
	size_t column;
	size_t total_column; // plus 1; 0 unless there is one beside the column of self cost
	char name[96];       // of the event
	enum fp_unit unit;
	bool is_total; // it includes the rows below
};

struct columns {
	size_t of_role[ROLE_COUNT]; // index + 1
	enum shape shape;
	size_t first_caller_depth;
	bool lists_stacks;                 // the callstacks report
	FP_ARRAY(struct measure) measures; // CPU time first
};

bool is_measure_title(struct fp_bytes title);
void columns_find(const struct row *header, struct columns *columns);
void columns_deinit(struct columns *columns);
