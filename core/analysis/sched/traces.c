// Filters spans, and words what they refer to.
#include "analysis/sched/traces.h"

#include "analysis/cost/cpu_use.h"

#include <time.h>

#define SECOND 1000000000

bool selection_has_trace(const struct selection *selection)
{
	for (size_t id = 1; id < selection->profile->runs.count; id++)
		if (selection->has_run[id] && selection->profile->runs.items[id].is_traced)
			return true;
	return false;
}

uint64_t selected_trace_length(const struct selection *selection)
{
	uint64_t length = 0;
	for (size_t id = 1; id < selection->profile->runs.count; id++)
		if (selection->has_run[id] && selection->profile->runs.items[id].is_traced)
			length += selected_length(selection, &selection->profile->runs.items[id]);
	return length;
}

int64_t selected_part(const struct selection *selection, const struct span *span)
{
	uint32_t run = selection->profile->threads.items[span->thread].run;
	bool has_cpu = !selection->cpus.count;
	FP_EACH (cpu, &selection->cpus)
		has_cpu |= *cpu == span->cpu;
	if (!has_cpu || !selection->has_run[run])
		return -1;
	if (!selection->filter.time)
		return span_length(span);
	int64_t first = FP_MAX(selection->profile->runs.items[run].first_time, 0);
	int64_t start = FP_MAX(span->start - first, selection->from), end = FP_MIN(span->end - first, selection->until);
	return end < start ? -1 : end - start;
}

struct state_search {
	const struct selection *selection;
	bool is_found;
};

static bool look_for_state(void *context, const struct span *span)
{
	struct state_search *search = context;
	search->is_found |= span_is_state(span) && selection_has_traced_thread(search->selection, span->thread) &&
						selected_part(search->selection, span) > 0;
	return !search->is_found;
}

bool selection_has_states(const struct selection *selection)
{
	struct state_search search = {selection};
	read_spans(selection->profile, SPANS_FORWARDS, look_for_state, &search);
	return search.is_found;
}

bool is_kernel_thread(const struct thread *thread)
{
	static const char *const names[] = {
		"kworker/*",  "ksoftirqd/*", "ktimers/*",   "ktimersoftd/*", "irq/*",    "irq_work/*",   "migration/*",
		"cpuhp/*",    "rcu_*",       "rcu[bco]*/*", "idle_inject/*", "kthreadd", "kswapd[0-9]*", "kcompactd[0-9]*",
		"khugepaged", "khungtaskd",  "kauditd",     "jbd2/*",        "mmcqd/*",  "napi/*",       "watchdog/*",
		"watchdogd",  "sugov:*",     "ubifs_bgt*",  "ubi_bgt*",      "spi[0-9]", "hwrng",        NULL};
	return text_matches_any(names, thread->name);
}

const char *thread_name_text(const struct profile *profile, uint32_t id, struct fp_strings *strings)
{
	const struct thread *thread = &profile->threads.items[id];
	return thread->name ? thread->name : fp_intern_format(strings, "tid %d", thread->tid);
}

const char *interrupt_text(const struct profile *profile, uint32_t interrupt, struct fp_strings *strings)
{
	const struct span_label *label = &profile->labels.items[interrupt];
	if (label->number < 0)
		return text_equal(label->name, "interrupt") ? "an interrupt" : label->name;
	return label->kind == FP_LABEL_SOFT_IRQ ? fp_intern_format(strings, "softirq %s", label->name)
											: fp_intern_format(strings, "irq %d (%s)", label->number, label->name);
}

const char *priority_text(int priority, struct fp_strings *strings)
{
	if (priority <= FP_NO_PRIORITY)
		return NULL;
	return priority < 0             ? "SCHED_DEADLINE"
		   : is_real_time(priority) ? fp_intern_format(strings, "real-time priority %d", 99 - priority)
									: fp_intern_format(strings, "nice %d", priority - 120);
}

const char *wall_clock_text(const struct run *run, int64_t time, struct fp_strings *strings)
{
	const char *given = facts_get(&run->facts, FP_FACT_WALL_CLOCK_OFFSET), *zone = facts_get(&run->facts, "time_zone");
	char *end, text[32];
	int64_t offset = strtoll(given ? given : "", &end, 10), since_1970;
	// The zone is as `date +%z` prints it.
	long hours_and_minutes = zone ? strtol(zone, NULL, 10) % 10000 : 0;
	if (!given || *end || __builtin_add_overflow(time, offset, &since_1970) || since_1970 < 0)
		return NULL;
	time_t seconds = since_1970 / SECOND + hours_and_minutes / 100 * 3600 + hours_and_minutes % 100 * 60;
	struct tm parts;
	if (!gmtime_r(&seconds, &parts) || !strftime(text, sizeof(text), "%F %T", &parts))
		return NULL;
	return fp_intern_format(strings, "%s.%06d %+05ld", text, (int)(since_1970 % SECOND / 1000), hours_and_minutes);
}
