// Reports a process to the sink: first its modules, and then its threads as those of a crash.
#pragma once

#include "common/process/process.h"

// Sorts the process, and gives each region of code its module.
void report_modules(struct fp_sink *sink, struct process *process);
// Lists the modules' files, for those who open the core in a debugger.
void report_files_of_core(struct fp_sink *sink, const struct process *process);
// The process's first thread is the one that crashed.
void report_crash(struct fp_sink *sink, struct process *process, const struct fp_crash *crash);
