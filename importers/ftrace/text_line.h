// One line of a trace as the kernel prints it, or as `trace-cmd report` does.
#pragma once

#include "common/tracepoints/tracepoint.h"

// Reads "NAME-TID (PID) [CPU] FLAGS SECONDS: ", in which the PID and the flags are optional. It fills in those and the
// context, and leaves the line at the event's name. Whatever a console put in front passes as part of the name.
bool read_event_heading(struct fp_cursor *line, struct tracepoint *event, struct fp_bytes *thread_name);
// Reads the event's name and fields. Returns false if one of them is missing.
bool read_event_fields(struct fp_cursor line, struct tracepoint *event);
