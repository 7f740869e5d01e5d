// Follows each CPU's interrupt handlers, and reports switches, wake-ups and markers.
#include "common/tracepoints/scheduler.h"

#include "common/text.h"

#define MAX_CPUS 8192
#define CLONE_THREAD_FLAG 0x10000

static void report(struct scheduler *scheduler, const struct tracepoint *event, struct fp_trace_event told)
{
	told.size = sizeof(told);
	told.time = event->time;
	told.cpu = event->cpu;
	fp_add_trace_event(scheduler->threads.sink, &told);
}

static void report_gap(struct scheduler *scheduler, int64_t time)
{
	if (scheduler->reported)
		fp_add_trace_event(scheduler->threads.sink, FP_INFO(fp_trace_event, .type = FP_TRACE_GAP, .time = time));
	scheduler->cpus.count = 0;
}

static void add_gap(struct scheduler *scheduler, struct gap gap)
{
	FP_PUSH(&scheduler->gaps, (struct gap){0});
	size_t at = scheduler->gaps.count - 1;
	for (; at > scheduler->gaps_passed && scheduler->gaps.items[at - 1].from > gap.from; at--)
		scheduler->gaps.items[at] = scheduler->gaps.items[at - 1];
	scheduler->gaps.items[at] = gap;
}

void scheduler_expect_gap(struct scheduler *scheduler, int64_t from, int64_t until, uint64_t count)
{
	*(from ? &scheduler->lost_between : &scheduler->lost_before) += count;
	*(from ? &scheduler->has_gaps : &scheduler->has_wrapped) = true;
	add_gap(scheduler, (struct gap){from, until});
}

void scheduler_expect_missing_cpu(struct scheduler *scheduler, int64_t from)
{
	scheduler->has_cut_cpu = true;
	add_gap(scheduler, (struct gap){from, from, .ends_cpu = true});
}

// Returns whether an event at this time may be reported.
static bool pass_gaps(struct scheduler *scheduler, int64_t time)
{
	while (scheduler->gaps_passed < scheduler->gaps.count &&
		   scheduler->gaps.items[scheduler->gaps_passed].from < time) {
		const struct gap *gap = &scheduler->gaps.items[scheduler->gaps_passed++];
		report_gap(scheduler, gap->from);
		scheduler->resumes_at = FP_MAX(scheduler->resumes_at, gap->until);
		scheduler->lacks_cpu |= gap->ends_cpu;
	}
	scheduler->reported += time >= scheduler->resumes_at;
	return time >= scheduler->resumes_at;
}

static struct traced_thread *named_thread(struct scheduler *scheduler, int64_t tid, struct fp_bytes name)
{
	struct traced_thread *thread = traced_thread_of(&scheduler->threads, (int32_t)tid);
	name_traced_thread(thread, name);
	return thread;
}

static struct traced_thread *current_thread(struct scheduler *scheduler, const struct tracepoint *event)
{
	struct traced_thread *thread = traced_thread_of(&scheduler->threads, event->tid);
	thread->pid = event->pid > 0 ? event->pid : thread->pid;
	return thread;
}

static void take_switch(struct scheduler *scheduler, struct scheduler_cpu *cpu, const struct tracepoint *event)
{
	fp_thread next = named_thread(scheduler, event->numbers[FIELD_NEXT_TID], event->texts[FIELD_NEXT_NAME])->id;
	struct traced_thread *previous = named_thread(scheduler, event->numbers[FIELD_TID], event->texts[FIELD_NAME]);
	enum fp_thread_state state = (enum fp_thread_state)event->numbers[FIELD_STATE];
	previous->pid = event->pid > 0 && event->tid == previous->tid ? event->pid : previous->pid;
	previous->has_switched = true;
	previous->has_exited = state == FP_EXITED && previous->tid;
	if (scheduler->lacks_cpu && (state == FP_SLEEPING || state == FP_BLOCKED))
		state = FP_STATE_NOT_KNOWN;
	*cpu = (struct scheduler_cpu){.last_left = previous->id};
	scheduler->switches++;
	report(scheduler, event,
		   (struct fp_trace_event){.type = FP_TRACE_SWITCH_OUT,
								   .thread = previous->id,
								   .other = next,
								   .state = state,
								   .priority = (int32_t)event->numbers[FIELD_PRIORITY],
								   .stack = event->stack});
	if (!scheduler->reports_returns_itself)
		report(scheduler, event,
			   (struct fp_trace_event){.type = FP_TRACE_SWITCH_IN,
									   .thread = next,
									   .priority = (int32_t)event->numbers[FIELD_NEXT_PRIORITY]});
}

static fp_label interrupt_named(struct scheduler *scheduler, enum fp_label_kind kind, const char *name)
{
	return fp_add_label(scheduler->threads.sink, kind, -1, fp_bytes_of(name));
}

// The event's flags decide, because not every interrupt has a handler that is traced. The thread of an interrupt is
// woken just after its handler has ended.
static fp_label waking_interrupt(struct scheduler *scheduler, const struct scheduler_cpu *cpu,
								 const struct tracepoint *event, fp_label just_ended)
{
	fp_label hard = cpu->hard_irq ? cpu->hard_irq : cpu->timer;
	if (event->context == CONTEXT_NOT_KNOWN && (hard || cpu->soft_irq))
		return hard ? hard : cpu->soft_irq;
	if (event->context == CONTEXT_SOFT_IRQ)
		return cpu->soft_irq ? cpu->soft_irq : interrupt_named(scheduler, FP_LABEL_SOFT_IRQ, "softirq");
	if (event->context != CONTEXT_HARD_IRQ && event->tid)
		return 0;
	return hard ? hard : just_ended ? just_ended : interrupt_named(scheduler, FP_LABEL_HARD_IRQ, "interrupt");
}

// A thread that the recording does not follow would seem to stay runnable for ever.
static fp_thread woken_thread(struct scheduler *scheduler, const struct tracepoint *event)
{
	const struct traced_thread *thread = named_thread(scheduler, event->numbers[FIELD_TID], event->texts[FIELD_NAME]);
	// With a CPU missing, so would any that is not known to be bound for this CPU.
	bool stays_in_sight =
		!scheduler->lacks_cpu || (event->type != TP_WAKING && event->numbers[FIELD_NUMBER] == event->cpu);
	return stays_in_sight && (thread->has_switched || !scheduler->reports_returns_itself) ? thread->id : 0;
}

static void take_waking(struct scheduler *scheduler, const struct scheduler_cpu *cpu, const struct tracepoint *event,
						fp_label just_ended)
{
	fp_label interrupt = waking_interrupt(scheduler, cpu, event, just_ended);
	enum fp_wake_source source = !interrupt                   ? FP_WAKE_OTHER
								 : interrupt == cpu->soft_irq ? cpu->soft_source
															  : cpu->hard_source;
	fp_thread current = current_thread(scheduler, event)->id;
	report(scheduler, event,
		   (struct fp_trace_event){.type = FP_TRACE_WAKE,
								   .thread = woken_thread(scheduler, event),
								   .other = current,
								   .label = interrupt,
								   .source = cpu->has_completed_request ? FP_WAKE_DISK : source,
								   .priority = (int32_t)event->numbers[FIELD_PRIORITY]});
}

static void take_queueing(struct scheduler *scheduler, const struct tracepoint *event, enum fp_trace_type type)
{
	fp_add_trace_event(scheduler->threads.sink,
					   FP_INFO(fp_trace_event, .type = type, .time = event->time,
							   .cpu = (int32_t)event->numbers[FIELD_NUMBER], .thread = woken_thread(scheduler, event),
							   .priority = (int32_t)event->numbers[FIELD_PRIORITY]));
}

static void take_new_task(struct scheduler *scheduler, const struct tracepoint *event)
{
	uint32_t creator = (uint32_t)(current_thread(scheduler, event) - scheduler->threads.all.items) + 1;
	struct traced_thread *thread = named_thread(scheduler, event->numbers[FIELD_TID], event->texts[FIELD_NAME]);
	if (event->numbers[FIELD_NUMBER] & CLONE_THREAD_FLAG)
		thread->creator = creator;
	else
		thread->pid = thread->tid;
}

static void report_labelled(struct scheduler *scheduler, const struct tracepoint *event, enum fp_trace_type type,
							fp_label label)
{
	report(scheduler, event,
		   (struct fp_trace_event){.type = type, .thread = current_thread(scheduler, event)->id, .label = label});
}

static void enter_hard_irq(struct scheduler *scheduler, struct scheduler_cpu *cpu, const struct tracepoint *event)
{
	struct fp_bytes name = event->texts[FIELD_TEXT];
	cpu->hard_irq =
		fp_add_label(scheduler->threads.sink, FP_LABEL_HARD_IRQ, (int32_t)event->numbers[FIELD_NUMBER], name);
	cpu->hard_source = fp_bytes_contain(name, "timer") ? FP_WAKE_TIMER : FP_WAKE_OTHER;
	report_labelled(scheduler, event, FP_TRACE_IRQ_ENTRY, cpu->hard_irq);
}

static void enter_soft_irq(struct scheduler *scheduler, struct scheduler_cpu *cpu, const struct tracepoint *event)
{
	static const struct {
		const char *name;
		enum fp_wake_source source;
	} vectors[] = {{"HI"},
				   {"TIMER", FP_WAKE_TIMER},
				   {"NET_TX"},
				   {"NET_RX"},
				   {"BLOCK", FP_WAKE_DISK},
				   {"IRQ_POLL"},
				   {"TASKLET"},
				   {"SCHED"},
				   {"HRTIMER", FP_WAKE_TIMER},
				   {"RCU"},
				   {"softirq"}};
	size_t vector = FP_MIN((uint64_t)event->numbers[FIELD_NUMBER], FP_COUNT(vectors) - 1);
	cpu->soft_irq = fp_add_label(scheduler->threads.sink, FP_LABEL_SOFT_IRQ, (int32_t)event->numbers[FIELD_NUMBER],
								 fp_bytes_of(vectors[vector].name));
	cpu->soft_source = vectors[vector].source;
	report_labelled(scheduler, event, FP_TRACE_IRQ_ENTRY, cpu->soft_irq);
}

// On x86 and s390 the timer has no handler that is traced, so its callbacks count as an interrupt of their own.
static void enter_timer(struct scheduler *scheduler, struct scheduler_cpu *cpu, const struct tracepoint *event)
{
	if (event->context == CONTEXT_SOFT_IRQ || (event->context != CONTEXT_HARD_IRQ && cpu->soft_irq && !cpu->hard_irq))
		return;
	cpu->hard_source = FP_WAKE_TIMER;
	if (cpu->hard_irq)
		return;
	cpu->timer = interrupt_named(scheduler, FP_LABEL_HARD_IRQ, "hrtimer");
	report_labelled(scheduler, event, FP_TRACE_IRQ_ENTRY, cpu->timer);
}

static void leave_handler(struct scheduler *scheduler, struct scheduler_cpu *cpu, const struct tracepoint *event,
						  fp_label *handler)
{
	cpu->has_completed_request = false;
	if (!*handler)
		return;
	if (handler != &cpu->soft_irq)
		cpu->hard_source = FP_WAKE_OTHER;
	report_labelled(scheduler, event, FP_TRACE_IRQ_EXIT, *handler);
	*handler = 0;
}

// Reads the number after the last '|', and takes both off the text.
static bool read_last_number(struct fp_bytes *text, int64_t *number)
{
	const uint8_t *bar = text->size ? memrchr(text->data, '|', text->size) : NULL;
	if (!bar)
		return false;
	size_t length = (size_t)(bar - text->data);
	struct fp_cursor digits = fp_cursor_over((struct fp_bytes){bar + 1, text->size - length - 1}, false);
	bool is_read = read_signed_number(&digits, number);
	text->size = length;
	return is_read;
}

// Android's convention is B|PID|NAME, E or E|PID, C|PID|NAME|VALUE, and S or F|PID|NAME|COOKIE.
static bool parse_marker(struct fp_bytes text, struct fp_trace_event *told, struct fp_bytes *name, uint64_t *pid)
{
	struct fp_cursor rest = fp_cursor_over(text, false);
	uint8_t letter = fp_read_u8(&rest);
	if (letter == 'E' && (!rest.left || *rest.at == '|')) {
		told->type = FP_TRACE_SLICE_END;
		return true;
	}
	if (!letter || !strchr("BCSF", letter) || !fp_read_literal(&rest, "|") || !fp_read_number(&rest, 10, pid) ||
		!fp_read_literal(&rest, "|"))
		return false;
	*name = fp_rest(&rest);
	told->type = letter == 'B'   ? FP_TRACE_SLICE_BEGIN
				 : letter == 'C' ? FP_TRACE_COUNTER
				 : letter == 'S' ? FP_TRACE_ASYNC_BEGIN
								 : FP_TRACE_ASYNC_END;
	return letter == 'B' || read_last_number(name, &told->value);
}

static void take_marker(struct scheduler *scheduler, const struct tracepoint *event)
{
	// The kernel's text shows only the first line under the event's heading.
	struct fp_cursor buffer = fp_cursor_over(event->texts[FIELD_TEXT], false);
	buffer = fp_cursor_over(fp_read_until(&buffer, 0), false);
	struct fp_bytes text = fp_bytes_trim(fp_read_until(&buffer, '\n')), name = {0};
	struct traced_thread *thread = current_thread(scheduler, event);
	struct fp_trace_event told = {.thread = thread->id};
	uint64_t pid = 0;
	if (!parse_marker(text, &told, &name, &pid)) {
		told.type = FP_TRACE_MESSAGE;
		name = text;
	}
	if (thread->pid < 0 && told.type == FP_TRACE_SLICE_BEGIN && pid && pid <= INT32_MAX)
		thread->pid = (int32_t)pid;
	if (told.type != FP_TRACE_SLICE_END)
		told.label = fp_add_label(scheduler->threads.sink, FP_LABEL_MARKER, -1, name);
	report(scheduler, event, told);
}

static void take_on_cpu(struct scheduler *scheduler, struct scheduler_cpu *cpu, const struct tracepoint *event)
{
	fp_label just_ended = cpu->last_hard_irq;
	fp_thread just_left = cpu->last_left;
	cpu->last_hard_irq = cpu->last_left = 0;
	switch (event->type) {
	case TP_SWITCH:
		take_switch(scheduler, cpu, event);
		break;
	case TP_WAKING:
		scheduler->sees_waking = true;
		take_waking(scheduler, cpu, event, just_ended);
		break;
	case TP_WAKEUP:
	case TP_WAKEUP_NEW:
		// sched_wakeup may be logged on the woken thread's CPU, so it names the waker only for want of sched_waking.
		if (event->type == TP_WAKEUP_NEW || !scheduler->sees_waking)
			take_waking(scheduler, cpu, event, just_ended);
		take_queueing(scheduler, event, FP_TRACE_ENQUEUE);
		break;
	case TP_MIGRATE:
		take_queueing(scheduler, event, FP_TRACE_MIGRATE);
		break;
	case TP_NEW_TASK:
		take_new_task(scheduler, event);
		break;
	case TP_RENAME:
		named_thread(scheduler, event->numbers[FIELD_TID], event->texts[FIELD_NAME]);
		break;
	case TP_IRQ_ENTRY:
		enter_hard_irq(scheduler, cpu, event);
		break;
	case TP_IRQ_EXIT:
		cpu->last_hard_irq = cpu->hard_irq;
		leave_handler(scheduler, cpu, event, &cpu->hard_irq);
		break;
	case TP_SOFTIRQ_ENTRY:
		enter_soft_irq(scheduler, cpu, event);
		break;
	case TP_SOFTIRQ_EXIT:
		leave_handler(scheduler, cpu, event, &cpu->soft_irq);
		break;
	case TP_TIMER_ENTRY:
		enter_timer(scheduler, cpu, event);
		break;
	case TP_TIMER_EXIT:
		leave_handler(scheduler, cpu, event, &cpu->timer);
		break;
	case TP_DISK_ISSUE:
		if (event->context <= CONTEXT_THREAD)
			report_labelled(scheduler, event, FP_TRACE_DISK_REQUEST, 0);
		break;
	case TP_DISK_COMPLETE:
		cpu->has_completed_request = true;
		break;
	case TP_MARKER:
		take_marker(scheduler, event);
		break;
	case TP_STACK:
		report(scheduler, event,
			   (struct fp_trace_event){.type = FP_TRACE_WAIT_STACK, .thread = just_left, .stack = event->stack});
		break;
	case TP_OTHER:
		report(scheduler, event, (struct fp_trace_event){.type = FP_TRACE_OTHER});
	}
}

void scheduler_take(struct scheduler *scheduler, const struct tracepoint *event)
{
	if (!pass_gaps(scheduler, event->time))
		return;
	size_t cpu = event->cpu >= 0 && event->cpu < MAX_CPUS ? (size_t)event->cpu : 0;
	if (cpu >= scheduler->cpus.count)
		FP_RESIZE(&scheduler->cpus, cpu + 1);
	take_on_cpu(scheduler, &scheduler->cpus.items[cpu], event);
}

void scheduler_report(struct scheduler *scheduler, int32_t tid, struct fp_trace_event event)
{
	if (!pass_gaps(scheduler, event.time))
		return;
	event.size = sizeof(event);
	struct traced_thread *thread = traced_thread_of(&scheduler->threads, tid);
	thread->has_switched = true;
	thread->has_exited = event.type == FP_TRACE_SWITCH_OUT && event.state == FP_EXITED && tid;
	event.thread = thread->id;
	fp_add_trace_event(scheduler->threads.sink, &event);
}

void scheduler_finish(struct scheduler *scheduler)
{
	traced_threads_finish(&scheduler->threads);
	FP_ARRAY_FREE(&scheduler->cpus);
	FP_ARRAY_FREE(&scheduler->gaps);
}
