// Judges what the collector saw of the board before and after each run (docs/bundle-format.md), and passes its warnings
// on.
#pragma once

#include "index/sink/runs.h"

// Kinds of loss.
#define LOSS_THROTTLED "board-throttled"
#define LOSS_SHORT_OF_MEMORY "board-short-of-memory"
#define LOSS_OVERLOADED "board-overloaded"
#define LOSS_REPLACED_BINARY "replaced-binary"

// Counts a loss, and sets the fact `throttled` or `short_of_memory`, for each run on such a board.
void judge_board_state(struct fp_sink *sink);
