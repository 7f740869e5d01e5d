// Standard error: messages, and a progress bar that shows only on a terminal and only once work has taken a while.
#pragma once

#include <fieldprof/error.h>

#include <stdbool.h>
#include <stdint.h>

// One line, "fieldprof: MESSAGE", with control characters spelt out.
void console_say(const char *format, ...) FP_PRINTF(1);
// A `total` of 0 shows the activity alone. Any thread may call it, and often.
void progress_show(const char *activity, uint64_t done, uint64_t total);
void progress_clear(void);

// Columns of the terminal behind `fd` (or $COLUMNS); 0 if it is none.
unsigned terminal_width(int fd);
bool terminal_has_colour(int fd);
