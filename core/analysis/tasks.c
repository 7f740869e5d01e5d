// Flattens nested task markers into one track of intervals per thread.
#include "analysis/tasks.h"

#include "index/read/records.h"

struct span {
	uint32_t track, task;
	int64_t start, end;
	bool is_wanted;
};

typedef FP_ARRAY(struct span) span_list;

static bool is_wanted(const string_list *patterns, const char *name, bool may_glob)
{
	FP_EACH (pattern, patterns)
		if (may_glob ? text_matches(*pattern, name) : strcmp(*pattern, name) == 0)
			return true;
	return !patterns->count;
}

static int compare_spans(const void *left, const void *right)
{
	const struct span *a = left, *b = right;
	if (a->track != b->track)
		return FP_COMPARE(a->track, b->track);
	return a->start != b->start ? FP_COMPARE(a->start, b->start) : FP_COMPARE(b->end, a->end);
}

// Closes the spans that have ended by `time`.
static void close_spans(span_list *open, int64_t time, interval_list *track)
{
	while (open->count && FP_LAST(open)->end <= time) {
		int64_t end = FP_LAST(open)->end;
		while (open->count && FP_LAST(open)->end <= end)
			open->count--;
		const struct span around = open->count ? *FP_LAST(open) : (struct span){0};
		FP_PUSH(track, (struct task_interval){end, around.task, around.is_wanted});
	}
}

static void flatten(const span_list *spans, struct tasks *tasks)
{
	FP_AUTO_FREE span_list open = {0};
	for (size_t i = 0; i < spans->count; i++) {
		struct span span = spans->items[i];
		interval_list *track = &tasks->tracks.items[span.track - 1];
		close_spans(&open, span.start, track);
		span.is_wanted = span.is_wanted || (open.count && FP_LAST(&open)->is_wanted);
		FP_PUSH(&open, span);
		FP_PUSH(track, (struct task_interval){span.start, span.task, span.is_wanted});
		if (i + 1 == spans->count || spans->items[i + 1].track != span.track)
			close_spans(&open, INT64_MAX, track);
	}
}

// A thread has a row for each of its names, so tracks go by its number: tasks by tid, and pauses by pid.
static void make_tracks(const struct profile *profile, struct tasks *tasks)
{
	FP_AUTO(fp_map_deinit) struct fp_map numbers = {0};
	for (size_t id = 0; id < profile->threads.count; id++) {
		const struct thread *thread = &profile->threads.items[id];
		for (uint32_t is_pause = 0; is_pause < 2; is_pause++) {
			int32_t owner = is_pause ? thread->pid : thread->tid;
			uint32_t *number = owner < 0 ? fp_map_at(&numbers, id, 2 + is_pause)
										 : fp_map_at(&numbers, fp_pair(thread->run, (uint32_t)owner), is_pause);
			*number = *number ? *number : (uint32_t)numbers.count;
			(is_pause ? tasks->pauses_of_thread : tasks->tasks_of_thread)[id] = *number;
		}
	}
	FP_RESIZE(&tasks->tracks, numbers.count);
}

static struct task_interval pseudo_task(struct tasks *tasks, const string_list *patterns, const char *name)
{
	struct task_interval interval = {0, fp_strings_id(&tasks->names, name), is_wanted(patterns, name, false)};
	tasks->has_wanted = tasks->has_wanted || interval.is_wanted;
	return interval;
}

void tasks_load(const struct profile *profile, const bool *has_run, const string_list *patterns, struct tasks *tasks)
{
	tasks->tasks_of_thread = fp_alloc(profile->threads.count, sizeof(uint32_t));
	tasks->pauses_of_thread = fp_alloc(profile->threads.count, sizeof(uint32_t));
	tasks->outside = pseudo_task(tasks, patterns, TASK_NONE);
	tasks->paused = pseudo_task(tasks, patterns, TASK_PAUSED);
	make_tracks(profile, tasks);
	FP_AUTO_FREE span_list spans = {0};
	FP_AUTO_FREE marker_list markers = {0};
	FP_AUTO(fp_strings_deinit) struct fp_strings strings = {0};
	read_markers(profile, &strings, &markers);
	FP_EACH (marker, &markers) {
		bool is_pause = strcmp(marker->kind, "pause") == 0;
		if (!has_run[marker->run] || !marker->duration || (!is_pause && strcmp(marker->kind, "task") != 0))
			continue;
		bool is_match = !is_pause && is_wanted(patterns, marker->name, true);
		FP_PUSH(&spans, (struct span){(is_pause ? tasks->pauses_of_thread : tasks->tasks_of_thread)[marker->thread],
									  fp_strings_id(&tasks->names, marker->name), marker->time,
									  marker->time + marker->duration, is_match});
		tasks->has_wanted = tasks->has_wanted || is_match;
	}
	tasks->has_any = spans.count;
	FP_SORT(&spans, compare_spans);
	flatten(&spans, tasks);
}

void tasks_deinit(struct tasks *tasks)
{
	FP_EACH (track, &tasks->tracks)
		FP_ARRAY_FREE(track);
	FP_ARRAY_FREE(&tasks->tracks);
	fp_strings_deinit(&tasks->names);
	free(FP_MOVE(tasks->tasks_of_thread));
	free(FP_MOVE(tasks->pauses_of_thread));
}

static const struct task_interval *interval_at(const interval_list *track, int64_t time)
{
	size_t count = FP_UPPER_BOUND(track, start, time);
	return count && track->items[count - 1].task ? &track->items[count - 1] : NULL;
}

const struct task_interval *tasks_at(const struct tasks *tasks, uint32_t thread, int64_t time)
{
	if (interval_at(&tasks->tracks.items[tasks->pauses_of_thread[thread] - 1], time))
		return &tasks->paused;
	const struct task_interval *interval = interval_at(&tasks->tracks.items[tasks->tasks_of_thread[thread] - 1], time);
	return interval ? interval : &tasks->outside;
}
