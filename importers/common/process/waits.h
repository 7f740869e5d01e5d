// Finds the thread that a blocked thread waits for.
#pragma once

#include "common/process/process.h"

// Gives `awaited` unless it returns FP_WAIT_NONE.
enum fp_wait thread_wait(const struct process *process, const struct process_thread *thread,
						 const struct process_thread **awaited);
