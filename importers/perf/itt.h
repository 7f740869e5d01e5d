// ITT annotations as read from their files.
#pragma once

#include "recording.h"

enum span_kind { SPAN_FREE, SPAN_TASK, SPAN_EVENT, SPAN_FRAME, SPAN_PAUSE, SPAN_THREAD_NAME, SPAN_BEING_WRITTEN };

struct span {
	uint64_t start, end; // `end` is 0 while it is open
	uint32_t tid, name, kind;
};

struct itt_process {
	int32_t pid;
	uint32_t own_pid; // differs in a container
	uint64_t created;
	uint64_t replaced; // when another program took over the pid, or 0
	uint32_t overwritten, dropped, unnamed;
	uint64_t oldest_end;
	struct fp_bytes names;
	FP_ARRAY(struct span) spans;
};

struct itt {
	FP_ARRAY(struct itt_process) processes;
	struct fp_map process_by_pid; // index + 1
	struct fp_map name_by_thread; // by pid and tid: an id in the recording's texts
};

// NULL if it has none.
const char *span_name(struct recording *recording, const struct itt_process *process, const struct span *span);
// As perf numbers it; -1 if that is not known.
int32_t span_tid(const struct itt_process *process, const struct span *span);
bool is_on_itt_clock(const struct recording *recording);
