// The address spaces and caches behind fp_map_module and fp_stack_of.
#pragma once

#include "index/sink/state.h"

// Accepts NULL.
void capturer_destroy(struct capturer *capturer);
