// Judges what the collector saw of the board before and after each run (docs/bundle-format.md), and passes its warnings
// on.
#pragma once

#include "index/sink/runs.h"

// Counts a loss, and sets the fact `throttled` or `short_of_memory`, for each run on such a board.
void judge_board_state(struct fp_sink *sink);
