// Reports one crash of a kernel's log to the sink.
#pragma once

#include "event.h"

void report_event(struct fp_sink *sink, const struct event *event);
