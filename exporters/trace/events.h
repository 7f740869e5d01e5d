// Writes single trace events. Times are nanoseconds.
#pragma once

#include "analysis/selection.h"
#include "common/json_writer.h"

// Viewers hold the whole trace in a browser tab's memory, and from about this size on they are slow or fail.
#define LARGEST_USABLE (256 << 20)

struct track {
	int64_t pid, tid;
};

struct track track_of(const struct selection *selection, uint64_t run, int64_t pid, int64_t tid);
// Leaves the event open for further members.
void open_timed_event(struct json *json, const char *phase, const char *category, const char *name, struct track track,
					  int64_t time);
// `what` is "process_name" or "thread_name".
void write_name(struct json *json, const char *what, struct track track, const char *name);
// Without a duration, this writes an instant.
void write_slice(struct json *json, const char *category, const char *name, struct track track, int64_t start,
				 int64_t duration);
