// Recognises the top of a thread's stack, for C libraries whose start-up code has no unwind table.
#pragma once

#include "unwind/unwind.h"

// Whether only start-up code lies above `frame`, so that the stack lacks none of the program's functions.
bool is_at_stack_top(struct process_view *view, const struct frame_state *frame);
