// Reads the kernel's lines about its own oopses, panics and lockups.
#pragma once

#include "event.h"

// Fills in an empty event, if the line starts one.
bool read_kernel_heading(struct fp_cursor line, struct fp_strings *strings, struct event *event);
// Takes what a later line adds. Returns whether it was a frame.
bool read_kernel_detail(struct fp_cursor line, struct fp_strings *strings, struct event *event);
// Returns whether a panic with this event's message only restates the oops or lockup before it.
bool panic_is_consequence(const struct event *event);
