// The recording as a scheduling trace. Scheduler tracepoints tell all of it where every CPU was watched. Where only
// some threads were, SWITCH records say when each of them is back, and without tracepoints also when it leaves.
#include "common/tracepoints/tracing_data.h"
#include "recording.h"

#define MAX_CPUS 8192

void read_tracing_data(struct recording *recording, struct fp_cursor content)
{
	struct tracing_data data = {0};
	if (read_tracing_start(&content, &data))
		read_tracing_parts(&content, &data);
	event_formats_deinit(&recording->formats);
	recording->formats = data.formats;
	FP_EACH (attr, &recording->attrs)
		if (tracepoint_type_of(recording, attr) == TP_SWITCH && !attr->marks_leaving_cpu)
			attrs_rename(recording, attr, "sched:sched_switch");
	scheduling_start(recording);
}

void scheduling_start(struct recording *recording)
{
	if (recording->companion && !recording->is_companion)
		return;
	FP_EACH (attr, &recording->attrs) {
		recording->has_switch_tracepoint |=
			tracepoint_type_of(recording, attr) == TP_SWITCH && records_every_event(attr);
		recording->scheduler.reports_returns_itself |= (attr->flags & ATTR_CONTEXT_SWITCH) != 0;
	}
}

static struct ring_times *ring_of(struct recording *recording, int32_t cpu)
{
	size_t number = cpu >= 0 && cpu < MAX_CPUS ? (size_t)cpu + 1 : 0;
	if (number >= recording->rings.count)
		FP_RESIZE(&recording->rings, number + 1);
	return &recording->rings.items[number];
}

void scheduling_see_record(struct recording *recording, const struct record *record)
{
	if (!recording->has_switch_tracepoint && !recording->scheduler.reports_returns_itself)
		return;
	const struct attr *attr = attr_of_record(recording, record);
	struct stamp stamp = stamp_of_record(attr, record);
	struct ring_times *ring = ring_of(recording, stamp.cpu);
	if (!stamp.time || stamp.is_appended)
		return;
	if (record->type == RECORD_LOST)
		scheduler_expect_gap(&recording->scheduler, ring->last, (int64_t)stamp.time, 0);
	ring->last = (int64_t)stamp.time;
	if (record->type == RECORD_SAMPLE && (attr->flags & ATTR_WRITE_BACKWARD))
		ring->oldest_kept = ring->oldest_kept ? FP_MIN(ring->oldest_kept, ring->last) : ring->last;
}

// Rings that overwrite themselves reach back unequally far. All are read before their first record is delivered.
static void skip_overwritten(struct recording *recording)
{
	if (recording->has_scheduling)
		return;
	recording->has_scheduling = true;
	FP_EACH (ring, &recording->rings)
		if (ring->oldest_kept)
			scheduler_expect_gap(&recording->scheduler, 0, ring->oldest_kept, 0);
}

static void report_wait_stacks(struct recording *recording, int64_t until)
{
	struct companion *companion = recording->companion;
	for (; companion->stacks_used < companion->stacks.count; companion->stacks_used++) {
		const struct wait_stack *wait = &companion->stacks.items[companion->stacks_used];
		if (wait->time >= until)
			return;
		if (find_traced_thread(&recording->scheduler.threads, wait->tid))
			scheduler_report(&recording->scheduler, wait->tid,
							 (struct fp_trace_event){
								 .type = FP_TRACE_WAIT_STACK, .time = wait->time, .cpu = -1, .stack = wait->stack});
	}
}

void scheduling_sample(struct recording *recording, struct stamp stamp, fp_stack stack, struct fp_cursor payload)
{
	struct tracepoint event = {.time = (int64_t)stamp.time, .cpu = stamp.cpu, .pid = stamp.pid, .stack = stack};
	if ((!recording->has_switch_tracepoint && !recording->scheduler.reports_returns_itself) ||
		!decode_payload(&recording->formats, payload, &event))
		return;
	skip_overwritten(recording);
	if (recording->is_companion)
		report_wait_stacks(recording, event.time);
	scheduler_take(&recording->scheduler, &event);
}

static enum fp_thread_state state_on_leaving(const struct task *task, const struct record *record)
{
	return record->misc & MISC_SWITCH_OUT_PREEMPT ? FP_RUNNABLE : task->has_exited ? FP_EXITED : FP_SLEEPING;
}

void scheduling_switch(struct recording *recording, struct stamp stamp, struct record *record)
{
	struct fp_trace_event event = {
		.type = FP_TRACE_SWITCH_IN, .time = (int64_t)stamp.time, .cpu = stamp.cpu, .priority = FP_NO_PRIORITY};
	struct ring_times *ring = ring_of(recording, stamp.cpu);
	// A thread that is exiting has no tid any more.
	ring->tid = stamp.tid < 0 ? ring->tid : stamp.tid;
	recording->watches_cpus |= record->type == RECORD_SWITCH_CPU_WIDE;
	if (record->misc & MISC_SWITCH_OUT) {
		const struct task *task = task_of(recording, stamp.pid, ring->tid);
		event.type = recording->has_switch_tracepoint ? FP_TRACE_WAIT_STACK : FP_TRACE_SWITCH_OUT;
		event.state = state_on_leaving(task, record);
		event.stack = task->left_cpu_in.stack;
		if (recording->companion && event.stack && !task->has_exited)
			FP_PUSH(&recording->companion->stacks, (struct wait_stack){event.time, ring->tid, event.stack});
		if (recording->has_switch_tracepoint && (!event.stack || task->has_exited))
			return;
	}
	if (!stamp.time || !recording->scheduler.reports_returns_itself)
		return;
	skip_overwritten(recording);
	scheduler_report(&recording->scheduler, ring->tid, event);
}

// The events of a watched thread end before its last switch.
void scheduling_exit(struct recording *recording, struct stamp stamp)
{
	if (recording->has_scheduling && recording->scheduler.reports_returns_itself && !recording->watches_cpus)
		scheduler_report(&recording->scheduler, stamp.tid,
						 (struct fp_trace_event){.type = FP_TRACE_SWITCH_OUT,
												 .time = (int64_t)stamp.time,
												 .cpu = stamp.cpu,
												 .state = FP_EXITED,
												 .priority = FP_NO_PRIORITY});
}

void scheduling_finish(struct recording *recording)
{
	FP_EACH (attr, &recording->attrs)
		if (attr->marks_leaving_cpu || tracepoint_type_of(recording, attr) != TP_OTHER)
			fp_set_event_flags(recording->sink, attr->event, FP_EVENT_SCHEDULING);
	FP_EACH (thread, &recording->scheduler.threads.all) {
		uint32_t number = fp_map_get(&recording->task_by_tid, (uint32_t)thread->tid, 0);
		const struct task *task = number ? &recording->tasks.items[number - 1] : NULL;
		if (task && task->name && !*thread->name)
			name_traced_thread(thread, fp_bytes_of(task->name));
		if (task && thread->pid < 0)
			thread->pid = task->pid;
	}
	if (recording->has_scheduling)
		fp_add_trace_event(recording->sink,
						   FP_INFO(fp_trace_event, .type = FP_TRACE_OTHER, .time = (int64_t)recording->last_time));
	if (recording->has_scheduling && !recording->has_switch_tracepoint)
		recording_loss(recording, FP_LOSS_NO_BLOCKED_STATE, FP_NOTE, 0,
					   "sched_switch was not recorded, so time blocked in the kernel counts as asleep", OFF_CPU_FIX);
	scheduler_finish(&recording->scheduler);
}
