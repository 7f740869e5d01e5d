// What a file's samples look like, judged from its start. This tells them from other text.
#pragma once

#include "perf_script/lines.h"

struct layout {
	bool is_script;      // enough lines can only be perf's
	bool is_outnumbered; // by far, by lines of other text
	unsigned fields;     // that every sample's line has; none if the samples are bare stacks
	bool has_bad_times;  // so that even the others cannot be trusted
	bool has_offsets;    // as in script_stacks
};

struct layout layout_of(struct fp_cursor lines);
