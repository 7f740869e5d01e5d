// Words a stall from the victim's side, and its cause along the chain of wakers.
#include "analysis/sched/stall_text.h"

#include "analysis/frames/names.h"
#include "analysis/frames/stack_frames.h"
#include "base/format.h"

// A cause that has less of a stall says how much.
#define WHOLE_CAUSE 0.8

#define text(...) fp_intern_format(strings, __VA_ARGS__)
#define time_text(time) format_amount((uint64_t)(time), FP_UNIT_NANOSECONDS).text

// Every wait goes through these, so they say nothing about one.
static bool is_scheduler_function(const char *function)
{
	static const char *const globs[] = {"*schedule*",    "trace_*",    "perf_*",        "*wait_for_com*",
										"__traceiter_*", "*bit_wait*", "*wait_on_bit*", NULL};
	return text_matches_any(globs, function);
}

const char *stack_site_text(const struct profile *profile, uint32_t stack, struct fp_strings *strings)
{
	FP_AUTO_FREE stack_frames frames = {0};
	stack_expand(profile, stack, &frames);
	const struct stack_frame *site = own_site(&frames);
	FP_EACH (frame, &frames)
		if (!site && frame->function && !is_scheduler_function(frame->function))
			site = frame;
	if (!site || (!site->function && !site->range))
		return NULL;
	FP_AUTO_FREE char *name = site->function ? short_name(site->function) : fp_strdup(site->range);
	return site->file && site->line ? text("%s (%s:%u)", name, base_name(site->file), site->line) : text("%s", name);
}

const char *stall_text(const struct profile *profile, const struct stall *stall, struct fp_strings *strings)
{
	static const char *const verbs[THREAD_STATES] = {"ran for", "waited for a CPU for", "slept for", "was blocked for"};
	const struct span *span = &stall->span;
	const char *site = span->flags & SPAN_IS_LATENCY ? NULL : stack_site_text(profile, span->stack, strings);
	const char *sentence = text("%s %s %s%s", thread_name_text(profile, span->thread, strings), verbs[span->kind],
								span->flags & SPAN_IS_OPEN ? "at least " : "", time_text(stall->state_time));
	if ((double)stall->state_time < WHOLE_CAUSE * (double)span_length(span))
		sentence = text("%s out of %s", sentence, time_text(span_length(span)));
	if (span->flags & SPAN_IS_LATENCY)
		sentence = text("%s after its wake-up", sentence);
	if (span->label)
		sentence = text("%s in \"%s\"", sentence, profile->labels.items[span->label].name);
	if (site)
		sentence = text("%s%s in %s", sentence, span->label ? "," : "", site);
	return sentence;
}

static const char *culprit_text(const struct profile *profile, const struct blame_part *part,
								struct fp_strings *strings)
{
	const char *priority = priority_text(part->culprit_priority, strings);
	return text("%s (tid %d%s%s)", thread_name_text(profile, part->culprit, strings),
				profile->threads.items[part->culprit].tid, priority ? ", " : "", priority ? priority : "");
}

static const char *device_text(const struct profile *profile, const struct blame_part *part, struct fp_strings *strings)
{
	return part->is_for_disk ? "disk I/O" : text("I/O, until %s", interrupt_text(profile, part->interrupt, strings));
}

// Returns what held up the victim itself.
static const char *own_cause_text(const struct profile *profile, const struct blame_part *part, const char *cpu,
								  struct fp_strings *strings)
{
	bool is_outranked = part->culprit_priority <= part->victim_priority || !is_real_time(part->victim_priority);
	switch (part->cause) {
	case CAUSE_RUNNING:
		return "its own work";
	case CAUSE_PREEMPTED:
	case CAUSE_INVERSION:
		return text("%s %s %s%s", culprit_text(profile, part, strings), part->is_guess ? "probably held" : "held", cpu,
					is_outranked ? "" : " despite its lower priority, as with preemption off or real-time throttling");
	case CAUSE_IDLE_CPU:
		return text("it was runnable while %s was idle, as with %s", cpu,
					is_real_time(part->victim_priority)
						? "real-time throttling (sched_rt_runtime_us) or a slow wake from idle"
						: "a cgroup's CPU quota (cpu.max) or a slow wake from idle");
	case CAUSE_INTERRUPT:
		return text("%s held %s", interrupt_text(profile, part->interrupt, strings), cpu);
	case CAUSE_IO:
		return text("it waited for %s", device_text(profile, part, strings));
	case CAUSE_TIMER:
		return part->state == SPAN_BLOCKED ? "it waited in the kernel until a timer expired"
										   : "it slept until its own timer expired";
	case CAUSE_EVENT:
		return text("it waited for %s", interrupt_text(profile, part->interrupt, strings));
	default:
		return part->state == SPAN_RUNNABLE ? text("the trace does not show who held %s", cpu)
											: "the trace does not show what it waited for";
	}
}

// Returns what follows "it waited for WAKER, ".
static const char *waker_cause_text(const struct profile *profile, const struct blame_part *part, const char *cpu,
									struct fp_strings *strings)
{
	switch (part->cause) {
	case CAUSE_RUNNING:
		return text("which was running on %s", cpu);
	case CAUSE_PREEMPTED:
	case CAUSE_INVERSION:
		return text("which %s %skept off %s", culprit_text(profile, part, strings), part->is_guess ? "probably " : "",
					cpu);
	case CAUSE_IDLE_CPU:
		return text("which was runnable while %s was idle", cpu);
	case CAUSE_INTERRUPT:
		return text("which %s kept off %s", interrupt_text(profile, part->interrupt, strings), cpu);
	case CAUSE_IO:
		return text("which waited for %s", device_text(profile, part, strings));
	case CAUSE_TIMER:
		return "which slept until its timer expired";
	case CAUSE_EVENT:
		return text("which waited for %s", interrupt_text(profile, part->interrupt, strings));
	default:
		return "of which the trace shows no more";
	}
}

const char *blame_part_text(const struct profile *profile, const struct blame_part *part, struct fp_strings *strings)
{
	const char *cpu = part->cpu < 0 ? "its CPU" : text("CPU %d", part->cpu);
	if (!part->chain_length)
		return own_cause_text(profile, part, cpu, strings);
	const char *chain = part->cause == CAUSE_INVERSION ? "priority inversion: it" : "it";
	for (size_t i = 0; i < part->chain_length; i++)
		chain = text("%s%s waited for %s (tid %d),", chain, i ? " which" : "",
					 thread_name_text(profile, part->chain[i], strings), profile->threads.items[part->chain[i]].tid);
	return text("%s %s", chain, waker_cause_text(profile, part, cpu, strings));
}

const char *stall_cause_text(const struct profile *profile, const struct stall *stall, struct fp_strings *strings)
{
	const struct blame_part *cause = stall_cause(stall);
	if (cause->cause == CAUSE_UNKNOWN && !cause->chain_length && span_is_wait(&stall->span) &&
		(stall->span.flags & (SPAN_IS_OPEN | SPAN_IS_UNSPLIT)))
		return stall->span.flags & SPAN_IS_OPEN
				   ? "nothing woke it before the trace ends or loses events"
				   : "its wake-up was not recorded, so it may have been waiting for a CPU instead";
	const char *words = cause->cause == CAUSE_RUNNING && !cause->chain_length
							? "an overrun of its own"
							: blame_part_text(profile, cause, strings);
	int64_t whole = FP_MIN(stall->state_time, stall->blame.end - stall->blame.start);
	return (double)cause->time < WHOLE_CAUSE * (double)whole
			   ? text("%s, for %s of that time", words, time_text(cause->time))
			   : words;
}
