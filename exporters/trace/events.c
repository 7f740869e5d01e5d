// The members that Chrome's trace events have in common.
#include "trace/events.h"

static void open_event(struct json *json, const char *phase, const char *name, struct track track)
{
	json_break(json);
	json_open(json, NULL, '{');
	json_text(json, "ph", phase);
	json_text(json, "name", name);
	json_signed(json, "pid", track.pid);
	json_signed(json, "tid", track.tid);
}

void write_name(struct json *json, const char *what, struct track track, const char *name)
{
	open_event(json, "M", what, track);
	json_text(json, "cat", "__metadata");
	json_signed(json, "ts", 0);
	json_open(json, "args", '{');
	json_text(json, "name", name ? name : "[unknown]");
	json_close(json, '}');
	json_close(json, '}');
}

void open_timed_event(struct json *json, const char *phase, const char *category, const char *name, struct track track,
					  int64_t time)
{
	open_event(json, phase, name, track);
	json_text(json, "cat", category);
	json_thousandths(json, "ts", time);
}

void write_slice(struct json *json, const char *category, const char *name, struct track track, int64_t start,
				 int64_t duration)
{
	open_timed_event(json, duration ? "X" : "i", category, name, track, start);
	if (duration)
		json_thousandths(json, "dur", duration);
	else
		json_text(json, "s", "t");
	json_close(json, '}');
}

// Runs from different boards may use the same pids.
struct track track_of(const struct selection *selection, uint64_t run, int64_t pid, int64_t tid)
{
	return (struct track){FP_MAX(pid, 0) + (selection->profile->runs.count > 2 ? (int64_t)run * 10000000 : 0),
						  FP_MAX(tid, 0)};
}
