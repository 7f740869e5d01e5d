// Takes CPU time from a clock event, or estimates it from the number of samples of cycles and their frequency.
#include "analysis/cost/cpu_use.h"

#include "base/format.h"

#include <math.h>

// A process is named as the subject if it has this share of the weight.
#define NEARLY_ALL 0.95
// The length of a run is the span of its samples, which means little if there are fewer.
#define FEWEST_SAMPLES 10

uint64_t selected_length(const struct selection *selection, const struct run *run)
{
	return run->has_times
			   ? (uint64_t)FP_MAX(FP_MIN(run->last_time - run->first_time, selection->until) - selection->from, 0)
			   : 0;
}

static double number_fact(const struct run *run, const char *key)
{
	const char *text = facts_get(&run->facts, key);
	struct fp_cursor digits = fp_cursor_over(fp_bytes_of(text ? text : ""), false);
	uint64_t number;
	return fp_read_number(&digits, 10, &number) ? (double)number : 0;
}

// Finds the process that has more than half of the weight, if one has, by letting unequal names cancel out.
static const char *main_process(const struct selection *selection)
{
	const struct thread *threads = selection->profile->threads.items;
	const char *leader = NULL;
	uint64_t lead = 0, weight = 0, busy = 0;
	FP_EACH (cost, &selection->costs) {
		const struct thread *thread = &threads[cost->thread];
		if (!selection->is_summed[cost->event] || !thread->pid)
			continue;
		busy += cost->weight;
		if (thread->process == leader)
			lead += cost->weight;
		else if (cost->weight <= lead)
			lead -= cost->weight;
		else {
			leader = thread->process;
			lead = cost->weight - lead;
		}
	}
	FP_EACH (cost, &selection->costs)
		if (selection->is_summed[cost->event] && threads[cost->thread].pid && threads[cost->thread].process == leader)
			weight += cost->weight;
	return (double)weight >= NEARLY_ALL * (double)busy ? leader : NULL;
}

static const char *subject_of(const struct selection *selection)
{
	const struct filter *filter = &selection->filter;
	const char *process = main_process(selection);
	if (filter->threads.count || filter->cpus.count || filter->tasks.count ||
		selection->profile->stack_map.drops_stacks)
		return "What passes the filters";
	return process ? process : "The recorded processes";
}

static bool counts_cpu_time(const struct selection *selection)
{
	return (selection->flags & FP_EVENT_CPU_TIME) && selection->unit == FP_UNIT_NANOSECONDS;
}

double weight_per_cpu_nanosecond(const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	if (selection->filter.by_samples || counts_cpu_time(selection) || !(selection->flags & FP_EVENT_CPU_CYCLES))
		return !selection->filter.by_samples && counts_cpu_time(selection);
	FP_AUTO_FREE double *samples = fp_alloc(profile->runs.count, sizeof(double));
	double time = 0;
	FP_EACH (cost, &selection->costs)
		if (selection->is_summed[cost->event])
			samples[profile->events.items[cost->event].run] += (double)cost->samples;
	for (size_t id = 1; id < profile->runs.count; id++) {
		double frequency = number_fact(&profile->runs.items[id], FP_FACT_SAMPLE_FREQUENCY);
		if (samples[id] > 0 && frequency <= 0)
			return 0;
		time += samples[id] > 0 ? samples[id] * 1e9 / frequency : 0;
	}
	return time > 0 ? (double)selection->weight / time : 0;
}

char *cpu_use_sentence(const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	bool is_clock = counts_cpu_time(selection);
	if ((!is_clock && !(selection->flags & FP_EVENT_CPU_CYCLES)) || selection->samples < FEWEST_SAMPLES)
		return NULL;
	FP_AUTO_FREE bool *has_event = selection_runs_with_event(selection);
	FP_AUTO_FREE double *sample_times = fp_alloc(profile->runs.count, sizeof(double));
	double length = 0, busy = 0, cpus = 0;
	size_t runs = 0;
	for (size_t id = 1; id < profile->runs.count; id++) {
		const struct run *run = &profile->runs.items[id];
		if (!has_event[id])
			continue;
		double frequency = number_fact(run, FP_FACT_SAMPLE_FREQUENCY), own_cpus = number_fact(run, FP_FACT_CPUS);
		if (!selected_length(selection, run) || (!is_clock && frequency <= 0))
			return NULL;
		sample_times[id] = is_clock ? 0 : 1e9 / frequency;
		length += (double)selected_length(selection, run);
		cpus = !runs++ || cpus == own_cpus ? own_cpus : 0;
	}
	FP_EACH (cost, &selection->costs)
		if (selection->is_summed[cost->event] && profile->threads.items[cost->thread].pid)
			busy += is_clock ? (double)cost->weight
							 : (double)cost->samples * sample_times[profile->events.items[cost->event].run];
	// The first sample's time lies before the span, which can put a busy board a little above all of its cores.
	double cores = cpus > 0 ? fmin(busy / length, cpus) : busy / length;
	FP_AUTO_FREE char *amount = cores < 0.005
									? fp_strdup("under 0.01")
									: fp_format("%s%.*f", is_clock ? "" : "about ", cores < 0.095 ? 2 : 1, cores);
	FP_AUTO_FREE char *of_all =
		cpus > 0 ? fp_format("of %.0f core%s", cpus, plural((uint64_t)cpus)) : fp_strdup("cores");
	struct formatted time = format_amount((uint64_t)(length / (double)runs), FP_UNIT_NANOSECONDS);
	return runs == 1 ? fp_format("%s used %s %s for %s", subject_of(selection), amount, of_all, time.text)
					 : fp_format("%s used %s %s on average, in %s runs of %s", subject_of(selection), amount, of_all,
								 format_count(runs).text, time.text);
}
