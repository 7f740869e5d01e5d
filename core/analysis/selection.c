// Reads the totals or the samples that pass a filter.
#include "analysis/selection.h"

#include "analysis/selection_filter.h"
#include "index/db/sample_log.h"

bool selection_admits(const struct selection *selection, uint32_t event, uint32_t thread, int32_t cpu)
{
	if (!selection->has_event[event] || !selection->has_thread[thread])
		return false;
	FP_EACH (chosen, &selection->cpus)
		if (*chosen == cpu)
			return true;
	return !selection->cpus.count;
}

// `values` are event, thread, cpu + 1, stack, samples and weight.
static bool read_cost(const struct selection *selection, const int64_t *values, struct cost *cost)
{
	const struct profile *profile = selection->profile;
	*cost = (struct cost){
		.event = PROFILE_ID(&profile->events, values[0]),
		.thread = PROFILE_ID(&profile->threads, values[1]),
		.cpu = (int32_t)((uint64_t)values[2] - 1),
		.stack = PROFILE_ID(&profile->stacks, values[3]),
		.samples = (uint64_t)values[4],
		.weight = (uint64_t)values[selection->filter.by_samples ? 4 : 5],
	};
	return selection_admits(selection, cost->event, cost->thread, cost->cpu);
}

static void take_total(void *context, const int64_t *values)
{
	struct selection *selection = context;
	struct cost cost;
	if (read_cost(selection, values, &cost))
		FP_PUSH(&selection->costs, cost);
}

// Runs without times have no samples to place in tasks.
static void take_timeless_total(void *context, const int64_t *values)
{
	struct selection *selection = context;
	const struct profile *profile = selection->profile;
	struct cost cost;
	if (read_cost(selection, values, &cost) && !profile->runs.items[profile->events.items[cost.event].run].has_times)
		FP_PUSH(&selection->costs, cost)->task = selection->tasks.outside.task;
}

struct sample_scan {
	const struct selection *selection;
	sample_visitor *visit;
	void *context;
};

static void take_sample(void *context, const int64_t *values)
{
	const struct sample_scan *scan = context;
	const struct selection *selection = scan->selection;
	struct cost cost;
	if (!read_cost(selection, values, &cost))
		return;
	if (selection->tasks.has_any) {
		const struct task_interval *interval = tasks_at(&selection->tasks, cost.thread, values[6]);
		if (!interval->is_wanted)
			return;
		cost.task = interval->task;
	}
	const struct event *event = &selection->profile->events.items[cost.event];
	int64_t first = selection->profile->runs.items[event->run].first_time,
			start = (int64_t)((uint64_t)values[6] - (uint64_t)first);
	int64_t from = FP_MAX(start, selection->from);
	// Time off the CPU is a span, of which only the part inside the range counts.
	if (selection->filter.time && !selection->filter.by_samples && strcmp(event->name, "off-cpu") == 0 && start >= 0) {
		uint64_t end = FP_MIN((uint64_t)start + cost.weight, (uint64_t)selection->until);
		cost.weight = end - (uint64_t)from;
		if (end > (uint64_t)from)
			scan->visit(scan->context, &cost, (int64_t)((uint64_t)first + (uint64_t)from));
	} else if (start >= selection->from && start < selection->until) {
		scan->visit(scan->context, &cost, values[6]);
	}
}

struct fp_error *selection_each_sample(const struct selection *selection, sample_visitor *visit, void *context)
{
	struct sample_scan scan = {selection, visit, context};
	samples_scan(selection->profile->db, take_sample, &scan);
	return db_status(selection->profile->db);
}

struct summing {
	struct selection *selection;
	uint32_t *last_with_stack; // index + 1 in the costs
};

static void sum_sample(void *context, const struct cost *sample, int64_t time)
{
	(void)time;
	const struct summing *summing = context;
	struct selection *selection = summing->selection;
	uint32_t *last = &summing->last_with_stack[sample->stack];
	struct cost *cost = *last ? &selection->costs.items[*last - 1] : NULL;
	if (cost && cost->event == sample->event && cost->thread == sample->thread && cost->cpu == sample->cpu &&
		cost->task == sample->task) {
		cost->samples += sample->samples;
		cost->weight += sample->weight;
	} else {
		FP_PUSH(&selection->costs, *sample);
		*last = (uint32_t)selection->costs.count;
	}
}

struct fp_error *selection_make(const struct profile *profile, const struct filter *filter, struct selection *selection)
{
	*selection = (struct selection){
		.profile = profile,
		.filter = *filter,
		.has_run = fp_alloc(profile->runs.count, sizeof(bool)),
		.has_event = fp_alloc(profile->events.count, sizeof(bool)),
		.has_thread = fp_alloc(profile->threads.count, sizeof(bool)),
	};
	FP_TRY(selection_apply_filter(selection));
	// There are about as many costs as stacks, and growing the array would copy it.
	selection->costs.items =
		fp_array_reserve(NULL, &selection->costs.capacity, profile->stacks.count, sizeof(struct cost));
	if (filter->time || selection->tasks.has_any) {
		FP_AUTO_FREE uint32_t *last_with_stack = fp_alloc(profile->stacks.count, sizeof(uint32_t));
		FP_TRY(selection_each_sample(selection, sum_sample, &(struct summing){selection, last_with_stack}));
	}
	if (!filter->time && (!selection->tasks.has_any || selection->tasks.outside.is_wanted))
		totals_scan(profile->db, selection->tasks.has_any ? take_timeless_total : take_total, selection);
	FP_EACH (cost, &selection->costs)
		if (profile->events.items[cost->event].name == selection->event) {
			selection->samples += cost->samples;
			selection->weight += cost->weight;
		}
	return db_status(profile->db);
}

void selection_deinit(struct selection *selection)
{
	free(selection->has_run);
	free(selection->has_event);
	free(selection->has_thread);
	FP_ARRAY_FREE(&selection->events);
	FP_ARRAY_FREE(&selection->cpus);
	tasks_deinit(&selection->tasks);
	FP_ARRAY_FREE(&selection->costs);
	*selection = (struct selection){0};
}
