// Processes and threads over time. Maps belong to the process, names to the thread.
#include "recording.h"

static uint32_t task_number(struct recording *recording, int32_t pid, int32_t tid)
{
	uint32_t *recent = &recording->recent_tasks[(uint32_t)tid % FP_COUNT(recording->recent_tasks)];
	if (*recent && recording->tasks.items[*recent - 1].tid == tid)
		return *recent;
	uint32_t *number = fp_map_at(&recording->task_by_tid, (uint32_t)tid, 0);
	if (!*number) {
		FP_PUSH(&recording->tasks, (struct task){.pid = pid, .tid = tid, .name = tid == 0 ? "swapper" : NULL});
		*number = (uint32_t)recording->tasks.count;
	}
	return *recent = *number;
}

struct task *task_of(struct recording *recording, int32_t pid, int32_t tid)
{
	uint32_t number = task_number(recording, pid, tid);
	struct task *task = &recording->tasks.items[number - 1];
	if (task->leader && (task->pid == pid || pid == -1))
		return task;
	uint32_t leader = pid == -1 ? number : task_number(recording, pid, pid);
	task = &recording->tasks.items[number - 1];
	task->pid = pid;
	task->leader = leader;
	task->thread = 0;
	return task;
}

fp_thread thread_of(struct recording *recording, struct task *task)
{
	const char *process = recording->tasks.items[task->leader - 1].name;
	if (!task->thread || task->process_of_thread != process) {
		const char *given = itt_thread_name(recording, task);
		task->thread = fp_add_thread(recording->sink, task->pid, task->tid, process, given ? given : task->name);
		task->process_of_thread = process;
	}
	return task->thread;
}
