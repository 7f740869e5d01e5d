// ITT annotations become markers on the recording's threads.
#include "itt.h"

#define SIZE_FIX "start the program with a larger FIELDPROF_ITT_KB"

static bool is_repeat(const struct itt_process *process, const struct span *span)
{
	return !span->end && span > process->spans.items && span[-1].end && span[-1].start == span->start &&
		   span[-1].tid == span->tid && span[-1].name == span->name;
}

// What was left open lasts as long as its thread. An event that was never ended marks a moment.
static uint64_t end_of(const struct recording *recording, const struct itt_process *process, const struct span *span,
					   const struct task *task)
{
	if (span->end || span->kind == SPAN_EVENT)
		return FP_MAX(span->start, span->end);
	if (process->replaced)
		return FP_MAX(span->start, process->replaced);
	bool ends_with_thread = span->kind == SPAN_TASK && task->has_exited && task->exited_at;
	return FP_MAX(span->start, ends_with_thread ? task->exited_at : FP_MIN(recording->last_time, INT64_MAX - 1) + 1);
}

static void add_markers(struct recording *recording, const struct itt_process *process)
{
	static const char *const kinds[] = {
		[SPAN_TASK] = "task", [SPAN_EVENT] = "event", [SPAN_FRAME] = "frame", [SPAN_PAUSE] = "pause"};
	FP_EACH (span, &process->spans) {
		if (span->kind == SPAN_THREAD_NAME || is_repeat(process, span) || span->start > recording->last_time)
			continue;
		int32_t tid = span_tid(process, span);
		if (tid < 0 && span->kind == SPAN_TASK) {
			recording_loss(recording, "itt-container", FP_LOSS, 1,
						   "ITT tasks were left out: their threads have other ids inside the program's container",
						   "record inside the container");
			continue;
		}
		struct task *task = task_of(recording, process->pid, tid < 0 ? process->pid : tid);
		uint64_t start = span->start, end = end_of(recording, process, span, task);
		const char *name = span_name(recording, process, span);
		fp_add_marker(recording->sink, FP_INFO(fp_marker, .thread = thread_of(recording, task),
											   .kind = kinds[span->kind], .name = name ? name : "[unnamed]",
											   .time = (int64_t)start, .duration = (int64_t)(end - start)));
		if (span->kind == SPAN_PAUSE)
			recording_loss(
				recording, "itt-paused", FP_NOTE, 0,
				"the program paused collection, but perf went on: those samples count, under the task [paused]",
				"`top --by task` shows how many; --task '*' keeps only those taken in the program's tasks");
	}
}

static void count_overflow(struct recording *recording, const struct itt_process *process)
{
	double seconds_kept = (double)(recording->last_time - FP_MIN(process->oldest_end, recording->last_time)) / 1e9;
	if (process->overwritten)
		recording_loss(
			recording, "itt-overflow", FP_LOSS, process->overwritten,
			fp_intern_format(
				&recording->texts,
				"ITT annotations were overwritten by newer ones: any samples more than %.3f s before the recording's end may lack their task",
				seconds_kept),
			SIZE_FIX);
	if (process->dropped)
		recording_loss(recording, "itt-dropped", FP_LOSS, process->dropped,
					   "ITT annotations began while too many were open, and may be missing", NULL);
	if (process->unnamed)
		recording_loss(recording, "itt-unnamed", FP_LOSS, process->unnamed,
					   "ITT annotations have no name: the program made more names than the file holds", NULL);
}

void itt_finish(struct recording *recording)
{
	if (!recording->itt)
		return;
	if (!is_on_itt_clock(recording)) {
		recording_loss(recording, "itt-clock", FP_LOSS, 0,
					   "ITT tasks, events and frames were left out: the recording is not on CLOCK_MONOTONIC",
					   "record with `fieldprof-collect perf --itt LIB`, or `perf record -k CLOCK_MONOTONIC`");
		return;
	}
	FP_EACH (process, &recording->itt->processes) {
		if (!fp_map_get(&recording->task_by_tid, (uint32_t)process->pid, 0)) {
			recording_loss(recording, "itt-other-process", FP_NOTE, 1,
						   "ITT files are of processes that were not recorded, and were left out", NULL);
			continue;
		}
		add_markers(recording, process);
		count_overflow(recording, process);
	}
}
