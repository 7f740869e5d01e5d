// Reports one crash of a kernel's log to the sink.
#pragma once

#include "event.h"

// The modules that earlier crashes were found to be in. A zeroed one is empty.
struct tested_modules {
	struct fp_strings keys;
	struct fp_map by_key;
};

void report_event(struct fp_sink *sink, const struct event *event, struct tested_modules *tested);
