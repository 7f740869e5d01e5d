// Reads what the collector copied from /proc/PID, for a snapshot or beside a core. docs/bundle-format.md lists the
// files.
#pragma once

#include "common/process/process.h"

// Returns whether the file is the collector's list of threads.
bool is_thread_list(struct fp_file *file);
// Adds to the process what lies in `folder`, which is empty or ends with '/'. Threads that it has keep their registers.
// Returns false, having added nothing, if there is no list of threads.
bool read_proc_copies(struct fp_sink *sink, struct fp_input *input, const char *folder, struct process *process);
// Counts a loss if the collector's handler had no room for some crashes.
void count_dropped_crashes(struct fp_sink *sink, const struct fp_input *input);
