// Reads the kernel's lines about a process that it killed.
#pragma once

#include "event.h"

// Fills in an empty event, if the line starts one.
bool read_user_heading(struct fp_cursor line, struct fp_strings *strings, struct event *event);
// Takes what a later line adds.
void read_user_detail(struct fp_cursor line, struct fp_strings *strings, struct event *event);
