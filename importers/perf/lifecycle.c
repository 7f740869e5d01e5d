// The records that name, begin and end processes and threads.
#include "recording.h"

void read_name(struct recording *recording, struct record *record)
{
	uint64_t time = time_of_record(recording, record);
	int32_t pid = (int32_t)fp_read_u32(&record->body), tid = (int32_t)fp_read_u32(&record->body);
	const char *name = recording_text(recording, fp_read_until(&record->body, 0));
	if (record->body.overrun || tid == 0)
		return;
	struct task *task = task_of(recording, pid, tid);
	task->name = name;
	task->thread = 0;
	task->has_exited = false;
	if (record->misc & MISC_COMM_EXEC) {
		task->last_text = 0;
		itt_see_new_program(recording, pid, time);
	}
}

struct lineage {
	int32_t pid, parent_pid, tid, parent_tid;
};

static bool read_lineage(struct fp_cursor *body, struct lineage *lineage)
{
	lineage->pid = (int32_t)fp_read_u32(body);
	lineage->parent_pid = (int32_t)fp_read_u32(body);
	lineage->tid = (int32_t)fp_read_u32(body);
	lineage->parent_tid = (int32_t)fp_read_u32(body);
	return !body->overrun && lineage->pid > 0 && lineage->parent_pid != FP_KERNEL_PID;
}

void read_fork(struct recording *recording, struct record *record)
{
	uint64_t time = time_of_record(recording, record);
	struct lineage born;
	if (!read_lineage(&record->body, &born))
		return;
	const struct task *parent = task_of(recording, born.parent_pid, born.parent_tid);
	const char *name = parent->name;
	uint32_t last_text = record->misc & MISC_FORK_EXEC ? 0 : recording->tasks.items[parent->leader - 1].last_text;
	struct task *task = task_of(recording, born.pid, born.tid);
	deferred_finish(recording, task);
	*task =
		(struct task){.pid = born.pid, .tid = born.tid, .name = name, .leader = task->leader, .last_text = last_text};
	if (born.pid == born.tid && !(record->misc & MISC_FORK_EXEC))
		itt_see_new_program(recording, born.pid, time);
	// perf makes up a fork for each process that was already running, and then lists that one's own maps.
	if (born.pid != born.parent_pid && born.pid == born.tid)
		fp_fork_maps(recording->sink, born.pid, record->misc & MISC_FORK_EXEC ? born.pid : born.parent_pid);
	if (born.pid == born.tid && (record->misc & MISC_FORK_EXEC))
		proc_maps_restore(recording, born.pid);
}

// The task stays: it is still sampled on its way out of the kernel.
void read_exit(struct recording *recording, struct record *record)
{
	uint64_t time = time_of_record(recording, record);
	int32_t cpu = stamp_of_record(attr_of_record(recording, record), record).cpu;
	struct lineage ended;
	if (!read_lineage(&record->body, &ended))
		return;
	struct task *task = task_of(recording, ended.pid, ended.tid);
	task->has_exited = true;
	task->exited_at = time;
	scheduling_exit(recording, (struct stamp){ended.pid, ended.tid, cpu, time});
}
