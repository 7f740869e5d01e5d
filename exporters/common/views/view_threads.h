// Threads' times and latencies, and interrupts, as tables.
#pragma once

#include "analysis/sched/thread_times.h"
#include "common/document.h"

// A `limit` of 0 shows all rows. The document must have its caveats, which say what was not measured.
void view_threads(struct document *document, const struct selection *selection, const struct thread_times *times,
				  size_t limit);
