// Follows each thread and CPU through the events of a trace, and writes a span whenever a state, an interrupt or a
// slice ends. An event that contradicts what is known shows that others are missing: the state before it is then
// dropped, so that no span bridges them.
#include "index/sink/trace.h"

#include "base/bounds.h"
#include "index/db/span_rows.h"
#include "index/sink/runs.h"
#include "index/sink/samples.h"
#include "index/sink/stacks.h"

// perf starts and stops on one CPU after the other, which loses a few short states. Below this they are only a note.
#define HARMLESS_DROP 1000000

// A slice or an interrupt that has begun.
struct opening {
	int64_t start;
	fp_label label; // 0 if there is none
	bool is_continued;
};

struct waker {
	fp_thread thread;
	fp_label interrupt;
	enum fp_wake_source source;
};

struct traced_thread {
	bool is_known;  // `state` holds
	bool is_listed; // in `busy_threads`
	bool has_asked_disk;
	bool is_partly_seen;      // one of its own switches was missing
	struct span state;        // without its end
	struct waker early_waker; // that came while the thread was still on its way to sleep
	// While it is runnable: its present run queue, and its longest stay in an earlier one.
	int16_t queue;
	int64_t queued_at, longest_stay;
	struct opening soft_irq; // under PREEMPT_RT it leaves the CPU with its thread
	FP_ARRAY(struct opening) slices;
};

struct traced_cpu {
	fp_thread thread; // 0 if not known
	int64_t since;    // 0 until its first switch
	struct opening hard_irq, soft_irq;
};

struct sink_trace {
	struct fp_sink *sink;
	uint32_t run;
	int64_t first_time, now;
	struct span_batch *batch;
	FP_ARRAY(struct traced_thread) threads; // by id
	FP_ARRAY(fp_thread) busy_threads;       // those that have had an event since the last gap
	FP_ARRAY(struct traced_cpu) cpus;
	FP_ARRAY(int64_t) async_starts;
	struct fp_map async_by_cookie; // index + 1 into `async_starts`
	int64_t longest_dropped;
	int64_t missing_seen_at[2]; // the last two times at which a switch proved to be missing, the later first; or 0
	uint64_t contradictions, waits, wakeups;
};

static uint32_t row_of(int64_t base, uint32_t id)
{
	return id ? (uint32_t)base + id : 0;
}

// Writes a span that ends now, and that has the sink's own ids.
static void write_span(struct sink_trace *trace, const struct span *span)
{
	const struct id_bases *bases = &trace->sink->bases;
	if (!trace->batch)
		trace->batch = span_batch_create();
	struct span *row = &trace->batch->spans[trace->batch->count++];
	*row = *span;
	row->end = trace->now;
	row->thread = row_of(bases->thread, span->thread);
	row->other = row_of(bases->thread, span->other);
	row->label = row_of(bases->label, span->label);
	row->interrupt = row_of(bases->label, span->interrupt);
	row->stack = row_of(bases->stack, span->stack);
	if (trace->batch->count == SPANS_PER_BATCH)
		sink_add_spans(trace->sink, FP_MOVE(trace->batch));
}

static struct span span_at(const struct fp_trace_event *event, enum span_kind kind, int64_t start)
{
	return (struct span){.start = start,
						 .thread = event->thread,
						 .cpu = (int16_t)event->cpu,
						 .priority = FP_NO_PRIORITY,
						 .kind = (uint8_t)kind};
}

static void enter_state(struct traced_thread *thread, const struct fp_trace_event *event, enum span_kind state)
{
	int32_t priority = event->priority == FP_NO_PRIORITY && thread->is_known ? thread->state.priority : event->priority;
	thread->is_known = true;
	thread->state = (struct span){.start = event->time,
								  .thread = event->thread,
								  .cpu = (int16_t)event->cpu,
								  .priority = (int16_t)priority,
								  .kind = (uint8_t)state};
	if (state != SPAN_RUNNING && thread->slices.count)
		thread->state.label = FP_LAST(&thread->slices)->label;
	thread->queue = -1;
	thread->queued_at = event->time;
	thread->longest_stay = -1;
}

static void leave_out_state(struct sink_trace *trace, struct traced_thread *thread)
{
	trace->contradictions += thread->is_known;
	if (thread->is_known)
		trace->longest_dropped = FP_MAX(trace->longest_dropped, trace->now - thread->state.start);
	thread->is_known = false;
}

static bool has_long_state(const struct sink_trace *trace, const struct traced_thread *thread)
{
	return thread->is_known && trace->now - thread->state.start > HARMLESS_DROP;
}

static void note_missing_switch(struct sink_trace *trace)
{
	if (trace->missing_seen_at[0] < trace->now)
		trace->missing_seen_at[1] = trace->missing_seen_at[0];
	trace->missing_seen_at[0] = trace->now;
}

// Drops a state that the present event contradicts.
static void drop_state(struct sink_trace *trace, struct traced_thread *thread)
{
	if (has_long_state(trace, thread)) {
		thread->is_partly_seen = true;
		note_missing_switch(trace);
	}
	leave_out_state(trace, thread);
}

// Where the switches of others went missing during a wait, the thread may have run unseen as well. A sleep is still
// believed of a thread whose own events have been whole, such as the one that a trace was filtered for.
static void drop_doubtful_wait(struct sink_trace *trace, struct traced_thread *thread)
{
	int64_t missing_before_now = trace->missing_seen_at[trace->missing_seen_at[0] == trace->now];
	if (thread->state.kind != SPAN_RUNNING && missing_before_now > thread->state.start &&
		(thread->state.kind == SPAN_RUNNABLE || thread->is_partly_seen))
		leave_out_state(trace, thread);
}

static bool is_in(const struct traced_thread *thread, enum span_kind state)
{
	return thread->is_known && thread->state.kind == state;
}

static bool is_waiting(const struct traced_thread *thread)
{
	return thread->is_known && thread->state.kind >= SPAN_SLEEPING;
}

static void join_queue(struct sink_trace *trace, struct traced_thread *thread, int32_t cpu)
{
	if (!is_in(thread, SPAN_RUNNABLE) || thread->queue == cpu)
		return;
	// The first queue counts from the wake-up.
	if (thread->queue >= 0) {
		if (trace->now - thread->queued_at > thread->longest_stay) {
			thread->longest_stay = trace->now - thread->queued_at;
			thread->state.other = thread->state.cpu == thread->queue ? thread->state.other : 0;
			thread->state.cpu = thread->queue;
		}
		thread->queued_at = trace->now;
	}
	thread->queue = (int16_t)cpu;
}

// `cpu` is the one that the thread gets, or -1.
static void end_runnable(struct sink_trace *trace, struct traced_thread *thread, int32_t cpu)
{
	if (thread->queue < 0 && cpu < 0)
		thread->state.cpu = -1;
	if (thread->queue < 0)
		join_queue(trace, thread, cpu);
	join_queue(trace, thread, -1);
	write_span(trace, &thread->state);
}

static void end_wait(struct sink_trace *trace, struct traced_thread *thread, struct waker waker)
{
	struct span *wait = &thread->state;
	bool is_blocked = wait->kind == SPAN_BLOCKED;
	wait->other = waker.interrupt ? 0 : waker.thread;
	wait->interrupt = waker.interrupt;
	if (is_blocked && (waker.source == FP_WAKE_DISK || thread->has_asked_disk))
		wait->flags |= SPAN_FOR_DISK;
	else if (waker.source == FP_WAKE_TIMER)
		wait->flags |= SPAN_BY_TIMER;
	write_span(trace, wait);
	trace->waits++;
	thread->has_asked_disk = false;
}

static void wake(struct sink_trace *trace, struct traced_thread *thread, const struct fp_trace_event *event,
				 struct waker waker)
{
	trace->wakeups++;
	// Only a thread that has run since its last wake-up can be woken again.
	if (event->type == FP_TRACE_WAKE && is_in(thread, SPAN_RUNNABLE) && (thread->state.flags & SPAN_IS_LATENCY) &&
		has_long_state(trace, thread))
		drop_state(trace, thread);
	if (is_in(thread, SPAN_RUNNING) || (event->type == FP_TRACE_WAKE && event->other == event->thread)) {
		thread->early_waker = event->type == FP_TRACE_WAKE ? waker : (struct waker){0};
		return;
	}
	if (is_in(thread, SPAN_RUNNABLE))
		return;
	drop_doubtful_wait(trace, thread);
	fp_stack stack = thread->is_known ? thread->state.stack : 0;
	if (thread->is_known)
		end_wait(trace, thread, waker);
	enter_state(thread, event, SPAN_RUNNABLE);
	thread->state.flags = SPAN_IS_LATENCY;
	thread->state.stack = stack;
	thread->state.other = event->other;
}

static void end_interrupt(struct sink_trace *trace, const struct fp_trace_event *event, struct opening *opening)
{
	struct span span = span_at(event, SPAN_INTERRUPT, opening->start);
	span.interrupt = opening->label;
	span.flags = opening->is_continued ? SPAN_IS_CONTINUED : 0;
	if (opening->label)
		write_span(trace, &span);
	opening->label = 0;
}

static void end_idle(struct sink_trace *trace, const struct traced_cpu *cpu, uint8_t flags)
{
	write_span(trace, &(struct span){.start = cpu->since,
									 .thread = cpu->thread,
									 .cpu = (int16_t)(cpu - trace->cpus.items),
									 .priority = FP_NO_PRIORITY,
									 .kind = SPAN_RUNNING,
									 .flags = flags});
}

// Forgets a thread that was taken to be on the CPU, when another turns out to be.
static void vacate(struct sink_trace *trace, struct traced_cpu *cpu)
{
	struct traced_thread *thread = &trace->threads.items[cpu->thread];
	if (is_in(thread, SPAN_RUNNING) && thread->state.cpu == cpu - trace->cpus.items)
		drop_state(trace, thread);
	else if (cpu->thread && sink_thread_is_idle(trace->sink, cpu->thread) && trace->now - cpu->since > HARMLESS_DROP)
		note_missing_switch(trace);
	cpu->thread = 0;
}

// A thread that logs an event is on a CPU, whatever its state was taken to be.
static void see_running(struct sink_trace *trace, fp_thread id, const struct traced_cpu *cpu)
{
	struct traced_thread *thread = id < trace->threads.count ? &trace->threads.items[id] : NULL;
	if (!thread || !cpu || !has_long_state(trace, thread) || is_in(thread, SPAN_RUNNING))
		return;
	// Before a CPU's first switch, the trace may not have shown who came to it.
	if (cpu->since)
		drop_state(trace, thread);
	thread->is_known = false;
}

static void switch_out(struct sink_trace *trace, struct traced_thread *thread, struct traced_cpu *cpu,
					   const struct fp_trace_event *event)
{
	bool is_idle = sink_thread_is_idle(trace->sink, event->thread);
	if (cpu && cpu->soft_irq.label) {
		thread->soft_irq = cpu->soft_irq;
		end_interrupt(trace, event, &cpu->soft_irq);
	}
	if (cpu && cpu->thread != event->thread)
		vacate(trace, cpu);
	else if (cpu && is_idle)
		end_idle(trace, cpu, 0);
	// Before a CPU's first switch, the trace may not have shown who came to it.
	bool is_first = cpu && !cpu->since;
	if (cpu)
		*cpu = (struct traced_cpu){.since = trace->now};
	if (is_idle)
		return;
	thread->state.flags |= event->state == FP_EXITED ? SPAN_IS_LAST : 0;
	if (is_in(thread, SPAN_RUNNING))
		write_span(trace, &thread->state);
	else if (!is_first)
		drop_state(trace, thread);
	thread->is_known = false;
	if (event->state < FP_RUNNABLE || event->state > FP_BLOCKED)
		return;
	enter_state(thread, event, (enum span_kind)event->state);
	thread->state.stack = event->stack;
	thread->state.other = event->state == FP_RUNNABLE ? event->other : 0;
	thread->has_asked_disk &= event->state != FP_SLEEPING;
	join_queue(trace, thread, event->cpu);
}

static void switch_in(struct sink_trace *trace, struct traced_thread *thread, struct traced_cpu *cpu,
					  const struct fp_trace_event *event)
{
	if (cpu) {
		vacate(trace, cpu);
		*cpu = (struct traced_cpu){event->thread, trace->now, .soft_irq = {trace->now, thread->soft_irq.label, true}};
	}
	thread->soft_irq.label = 0;
	if (sink_thread_is_idle(trace->sink, event->thread))
		return;
	drop_doubtful_wait(trace, thread);
	if (is_in(thread, SPAN_RUNNABLE)) {
		end_runnable(trace, thread, event->cpu);
	} else if (is_waiting(thread)) {
		thread->state.flags |= SPAN_IS_UNSPLIT;
		end_wait(trace, thread, thread->early_waker);
	} else {
		drop_state(trace, thread);
	}
	thread->early_waker = (struct waker){0};
	enter_state(thread, event, SPAN_RUNNING);
}

static void write_marker(struct sink_trace *trace, const struct fp_trace_event *event, enum span_kind kind,
						 struct opening opening, uint8_t flags)
{
	struct span span = span_at(event, kind, opening.start);
	span.label = opening.label;
	span.value = kind == SPAN_COUNTER ? event->value : 0;
	span.flags = flags;
	if (span.label)
		write_span(trace, &span);
}

static void begin_slice(struct traced_thread *thread, struct opening slice)
{
	// A program that never ends its slices must not use up memory. The outermost is the one least likely to end.
	if (thread->slices.count == MAX_SLICE_DEPTH)
		memmove(thread->slices.items, thread->slices.items + 1, --thread->slices.count * sizeof(slice));
	FP_PUSH(&thread->slices, slice);
}

static void end_slice(struct sink_trace *trace, struct traced_thread *thread, const struct fp_trace_event *event)
{
	if (!thread->slices.count)
		return;
	struct opening slice = thread->slices.items[--thread->slices.count];
	write_marker(trace, event, SPAN_SLICE, slice, thread->slices.count ? SPAN_IS_NESTED : 0);
}

static void pair_async(struct sink_trace *trace, const struct fp_trace_event *event)
{
	uint32_t *number = fp_map_at(&trace->async_by_cookie, (uint64_t)event->value, event->label);
	if (!*number) {
		FP_PUSH(&trace->async_starts, FP_NO_TIME);
		*number = (uint32_t)trace->async_starts.count;
	}
	int64_t *start = &trace->async_starts.items[*number - 1];
	if (event->type == FP_TRACE_ASYNC_END && *start != FP_NO_TIME)
		write_marker(trace, event, SPAN_ASYNC, (struct opening){*start, event->label}, 0);
	*start = event->type == FP_TRACE_ASYNC_BEGIN ? trace->now : FP_NO_TIME;
}

// Ends every state now, and forgets whatever else is under way.
static void end_all(struct sink_trace *trace)
{
	FP_EACH (cpu, &trace->cpus)
		if (cpu->thread && sink_thread_is_idle(trace->sink, cpu->thread))
			end_idle(trace, cpu, SPAN_IS_OPEN);
	FP_EACH (id, &trace->busy_threads) {
		struct traced_thread *thread = &trace->threads.items[*id];
		thread->state.flags |= SPAN_IS_OPEN;
		// In a trace that lacks switches, the want of one does not show that a thread kept or awaited a CPU.
		if (trace->missing_seen_at[0] && !is_waiting(thread) && has_long_state(trace, thread))
			leave_out_state(trace, thread);
		drop_doubtful_wait(trace, thread);
		if (is_in(thread, SPAN_RUNNABLE))
			end_runnable(trace, thread, -1);
		else if (thread->is_known)
			write_span(trace, &thread->state);
		FP_ARRAY_FREE(&thread->slices);
		*thread = (struct traced_thread){0};
	}
	trace->cpus.count = trace->busy_threads.count = trace->async_starts.count = 0;
	fp_map_deinit(&trace->async_by_cookie);
}

static void end_run(struct sink_trace *trace)
{
	if (!trace->run)
		return;
	end_all(trace);
	struct sink_run *run = sink_run_at(trace->sink, trace->run);
	run->first_time = FP_MIN(run->first_time, trace->first_time);
	run->last_time = FP_MAX(run->last_time, trace->now);
	if (trace->contradictions)
		sink_count_loss(trace->sink, trace->run,
						(struct fp_loss){.kind = FP_LOSS_TRACE_GAP,
										 .severity = trace->longest_dropped > HARMLESS_DROP ? FP_LOSS : FP_NOTE,
										 .count = trace->contradictions,
										 .what = "thread states are left out, because a context switch is missing",
										 .fix = "trace all CPUs and threads, with no filter"});
	if (trace->waits && !trace->wakeups)
		sink_count_loss(trace->sink, trace->run,
						(struct fp_loss){.kind = FP_LOSS_NO_WAKEUPS,
										 .severity = FP_NOTE,
										 .what =
											 "wake-ups were not recorded, so time asleep includes the wait for a CPU "
											 "after it, and no waker is known",
										 .fix = "record as root with `fieldprof-collect trace`, or `perf --off-cpu`"});
	trace->longest_dropped = trace->missing_seen_at[0] = trace->missing_seen_at[1] = 0;
	trace->contradictions = trace->waits = trace->wakeups = 0;
}

static struct sink_trace *trace_at(struct fp_sink *sink, int64_t time)
{
	struct sink_trace *trace = sink->trace ? sink->trace : (sink->trace = FP_NEW(struct sink_trace));
	uint32_t run = sink_run(sink);
	if (trace->run != run) {
		end_run(trace);
		trace->sink = sink;
		trace->run = run;
		trace->first_time = trace->now = time;
	}
	// The clocks of two CPUs may disagree a little.
	trace->now = FP_MAX(trace->now, time);
	return trace;
}

static void check_event(const struct fp_sink *sink, struct fp_trace_event *event)
{
	event->time = FP_MIN(FP_MAX(event->time, 0), MAX_TRACE_TIME);
	event->cpu = event->cpu >= 0 && event->cpu < MAX_TRACE_CPUS ? event->cpu : -1;
	event->thread = sink_checked_thread(sink, event->thread);
	event->other = event->other ? sink_checked_thread(sink, event->other) : 0;
	event->label = event->label ? sink_checked_label(sink, event->label) : 0;
	event->stack = SINK_ID(&sink->stacks->all, event->stack);
	if (event->priority < FP_NO_PRIORITY || event->priority > INT16_MAX)
		event->priority = FP_NO_PRIORITY;
}

static void take_interrupt(struct sink_trace *trace, struct traced_cpu *cpu, const struct fp_trace_event *event)
{
	bool is_soft = sink_label_kind(trace->sink, event->label) == FP_LABEL_SOFT_IRQ;
	struct opening *opening = is_soft ? &cpu->soft_irq : &cpu->hard_irq;
	if (event->type == FP_TRACE_IRQ_ENTRY)
		*opening = (struct opening){trace->now, event->label};
	else
		end_interrupt(trace, event, opening);
}

static void take_event(struct sink_trace *trace, struct traced_thread *thread, struct traced_cpu *cpu,
					   const struct fp_trace_event *event)
{
	struct opening now = {trace->now, event->label};
	if (event->type == FP_TRACE_WAKE)
		see_running(trace, event->other, cpu);
	else if (event->type == FP_TRACE_IRQ_ENTRY || event->type == FP_TRACE_SLICE_BEGIN ||
			 event->type == FP_TRACE_MESSAGE)
		see_running(trace, event->thread, cpu);
	switch (event->type) {
	case FP_TRACE_SWITCH_OUT:
		switch_out(trace, thread, cpu, event);
		break;
	case FP_TRACE_SWITCH_IN:
		switch_in(trace, thread, cpu, event);
		break;
	case FP_TRACE_WAKE:
		wake(trace, thread, event, (struct waker){event->other, event->label, event->source});
		break;
	case FP_TRACE_ENQUEUE:
		wake(trace, thread, event, thread->early_waker);
		join_queue(trace, thread, event->cpu);
		break;
	case FP_TRACE_MIGRATE:
		join_queue(trace, thread, event->cpu);
		break;
	case FP_TRACE_WAIT_STACK:
		thread->state.stack = is_in(thread, SPAN_RUNNING) ? 0 : event->stack;
		break;
	case FP_TRACE_DISK_REQUEST:
		thread->has_asked_disk = true;
		break;
	case FP_TRACE_IRQ_ENTRY:
	case FP_TRACE_IRQ_EXIT:
		if (cpu && event->label)
			take_interrupt(trace, cpu, event);
		break;
	case FP_TRACE_SLICE_BEGIN:
		begin_slice(thread, now);
		break;
	case FP_TRACE_SLICE_END:
		end_slice(trace, thread, event);
		break;
	case FP_TRACE_ASYNC_BEGIN:
	case FP_TRACE_ASYNC_END:
		pair_async(trace, event);
		break;
	case FP_TRACE_COUNTER:
	case FP_TRACE_MESSAGE:
		write_marker(trace, event, event->type == FP_TRACE_COUNTER ? SPAN_COUNTER : SPAN_MESSAGE, now, 0);
		break;
	default:
		break;
	}
}

void fp_add_trace_event(struct fp_sink *sink, const struct fp_trace_event *given)
{
	struct fp_trace_event event = SINK_TAKE(given);
	check_event(sink, &event);
	struct sink_trace *trace = trace_at(sink, event.time);
	event.time = trace->now;
	if (event.type == FP_TRACE_GAP)
		end_all(trace);
	if (event.type >= FP_TRACE_OTHER || !event.thread)
		return;
	if (event.thread >= trace->threads.count)
		FP_RESIZE(&trace->threads, event.thread + 1);
	if (event.cpu >= (int32_t)trace->cpus.count)
		FP_RESIZE(&trace->cpus, (size_t)event.cpu + 1);
	struct traced_thread *thread = &trace->threads.items[event.thread];
	if (!thread->is_listed)
		FP_PUSH(&trace->busy_threads, event.thread);
	thread->is_listed = true;
	take_event(trace, thread, event.cpu < 0 ? NULL : &trace->cpus.items[event.cpu], &event);
}

void sink_trace_stop(struct fp_sink *sink)
{
	FP_AUTO_FREE struct sink_trace *trace = FP_MOVE(sink->trace);
	if (!trace)
		return;
	end_run(trace);
	if (trace->batch)
		sink_add_spans(sink, trace->batch);
	FP_ARRAY_FREE(&trace->threads);
	FP_ARRAY_FREE(&trace->busy_threads);
	FP_ARRAY_FREE(&trace->cpus);
	FP_ARRAY_FREE(&trace->async_starts);
}
