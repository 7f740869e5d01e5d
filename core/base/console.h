// Standard error: messages, and a progress bar that shows only on a terminal and only once work has taken a while.
#pragma once

#include <fieldprof/error.h>

#include <stdbool.h>
#include <stdint.h>

// Prints one line, "fieldprof: MESSAGE", with control characters escaped.
void console_say(const char *format, ...) FP_PRINTF(1);
// Updates the progress bar. A `total` of 0 shows the activity alone. Any thread may call it, as often as it likes.
void progress_show(const char *activity, uint64_t done, uint64_t total);
void progress_clear(void);

// Returns columns of the terminal behind `fd` (or $COLUMNS); 0 if it is none.
unsigned terminal_width(int fd);
bool terminal_has_colour(int fd);
