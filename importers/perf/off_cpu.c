// The derived event `off-cpu`: each stretch that a thread spent asleep or waiting for a processor, under the stack
// with which it left. A sample at the context switch gives that stack. The return shows in a SWITCH record or, when
// all processors were watched, in the sched_switch of the thread that made way.
#include "recording.h"

static bool is_known(struct sampled_stack stack)
{
	return stack.stack || stack.deferred;
}

static void leave(struct recording *recording, struct stamp stamp, struct sampled_stack stack)
{
	struct task *task = task_of(recording, stamp.pid, stamp.tid);
	if (stamp.tid <= 0 || task->has_exited)
		return;
	// The sample comes first, and then the SWITCH record of the same switch.
	bool is_same_switch =
		task->is_off_cpu && is_known(task->left_cpu_in) && !is_known(stack) && !task->switch_was_recorded;
	if (task->is_off_cpu && !is_same_switch)
		recording->unended_sleeps++;
	task->switch_was_recorded = !is_known(stack);
	if (is_same_switch)
		return;
	task->is_off_cpu = true;
	task->left_cpu_at = stamp.time;
	task->left_cpu = stamp.cpu;
	task->left_cpu_in = stack;
}

fp_stack unknown_wait_stack(struct recording *recording)
{
	struct fp_name name = {.function = "[no stack was recorded]"};
	recording_loss(recording, "off-cpu-without-stack", FP_NOTE, 1, "stretches off the CPU have no stack", OFF_CPU_FIX);
	return fp_push_frame(recording->sink, 0,
						 fp_add_location(recording->sink, FP_INFO(fp_location_info, .names = &name, .name_count = 1)));
}

static void come_back(struct recording *recording, struct task *task, uint64_t time)
{
	if (!task->is_off_cpu || time < task->left_cpu_at)
		return;
	task->is_off_cpu = false;
	if (!recording->off_cpu)
		recording->off_cpu = fp_add_event(recording->sink, "off-cpu", FP_UNIT_NANOSECONDS);
	if (!is_known(task->left_cpu_in))
		task->left_cpu_in.stack = unknown_wait_stack(recording);
	add_task_sample(recording, task, task->left_cpu_in,
					*FP_INFO(fp_sample, .event = recording->off_cpu, .thread = thread_of(recording, task),
							 .cpu = task->left_cpu, .time = (int64_t)task->left_cpu_at, .count = 1,
							 .weight = time - task->left_cpu_at));
}

static bool samples_context_switches(const struct recording *recording)
{
	FP_EACH (attr, &recording->attrs)
		if (attr->marks_leaving_cpu && attr->type == TYPE_SOFTWARE)
			return true;
	return false;
}

void off_cpu_sample(struct recording *recording, const struct attr *attr, struct stamp stamp,
					struct sampled_stack stack, struct fp_cursor payload)
{
	bool is_tracepoint = attr->type == TYPE_TRACEPOINT;
	// With both events, each switch is sampled twice.
	if (!is_tracepoint || !samples_context_switches(recording))
		leave(recording, stamp, stack);
	struct tracepoint event;
	uint32_t known = is_tracepoint && decode_payload(&recording->formats, payload, &event) && event.type == TP_SWITCH
						 ? fp_map_get(&recording->task_by_tid, (uint32_t)event.numbers[FIELD_NEXT_TID], 0)
						 : 0;
	// The idle task's own switches are seen only when whole processors are watched.
	recording->sees_returns |= known && stamp.tid == 0;
	if (known)
		come_back(recording, &recording->tasks.items[known - 1], stamp.time);
}

void read_switch(struct recording *recording, struct stamp stamp, const struct record *record)
{
	recording->sees_returns = true;
	if (record->misc & MISC_SWITCH_OUT)
		leave(recording, stamp, (struct sampled_stack){0});
	else
		come_back(recording, task_of(recording, stamp.pid, stamp.tid), stamp.time);
}

void off_cpu_finish(struct recording *recording)
{
	// A thread that never woke is what a hang looks like: it counts up to the end of the recording.
	FP_EACH (task, &recording->tasks)
		if (recording->sees_returns && !task->has_exited)
			come_back(recording, task, recording->last_time);
	if (recording->unended_sleeps)
		recording_loss(recording, "off-cpu-without-end", FP_NOTE, recording->unended_sleeps,
					   "stretches off the CPU are left out of the event off-cpu, because their end was not recorded",
					   OFF_CPU_FIX);
}
