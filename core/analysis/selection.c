// Reads the totals or the samples that pass a filter.
#include "analysis/selection.h"

#include "analysis/selection_filter.h"

bool selection_admits(const struct selection *selection, uint32_t event, uint32_t thread, int32_t cpu)
{
	if (!selection->has_event[event] || !selection->has_thread[thread])
		return false;
	FP_EACH (chosen, &selection->cpus)
		if (*chosen == cpu)
			return true;
	return !selection->cpus.count;
}

// Copies a stored cost with the weight that the filter asks for. Returns whether it passes.
static bool admit_cost(const struct selection *selection, const struct cost *stored, struct cost *cost)
{
	*cost = *stored;
	cost->weight = selection->filter.by_samples ? stored->samples : stored->weight;
	cost->recorded_stack = stored->stack;
	cost->stack = stack_shown(selection->profile, stored->stack);
	return !stack_is_dropped(selection->profile, stored->stack) &&
		   selection_admits(selection, cost->event, cost->thread, cost->cpu);
}

static void take_total(void *context, const struct cost *stored, int64_t time)
{
	(void)time;
	struct selection *selection = context;
	struct cost cost;
	if (admit_cost(selection, stored, &cost))
		FP_PUSH(&selection->costs, cost);
}

// Runs without times have no samples to place in tasks.
static void take_timeless_total(void *context, const struct cost *stored, int64_t time)
{
	(void)time;
	struct selection *selection = context;
	const struct profile *profile = selection->profile;
	struct cost cost;
	if (admit_cost(selection, stored, &cost) && !profile->runs.items[profile->events.items[cost.event].run].has_times)
		FP_PUSH(&selection->costs, cost)->task = selection->tasks.outside.task;
}

struct sample_scan {
	const struct selection *selection;
	sample_visitor *visit;
	void *context;
};

static void take_sample(void *context, const struct cost *stored, int64_t time)
{
	const struct sample_scan *scan = context;
	const struct selection *selection = scan->selection;
	struct cost cost;
	if (!admit_cost(selection, stored, &cost))
		return;
	if (selection->tasks.has_any) {
		const struct task_interval *interval = tasks_at(&selection->tasks, cost.thread, time);
		if (!interval->is_wanted)
			return;
		cost.task = interval->task;
	}
	const struct event *event = &selection->profile->events.items[cost.event];
	int64_t first = selection->profile->runs.items[event->run].first_time,
			start = (int64_t)((uint64_t)time - (uint64_t)first);
	int64_t from = FP_MAX(start, selection->from);
	// Of a span, such as time off the CPU, only the part inside the range counts.
	if (selection->filter.time && !selection->filter.by_samples && (event->flags & FP_EVENT_SPAN) && start >= 0) {
		uint64_t end = FP_MIN((uint64_t)start + cost.weight, (uint64_t)selection->until);
		cost.weight = end - (uint64_t)from;
		if (end > (uint64_t)from)
			scan->visit(scan->context, &cost, (int64_t)((uint64_t)first + (uint64_t)from));
	} else if (start >= selection->from && start < selection->until) {
		scan->visit(scan->context, &cost, time);
	}
}

struct fp_error *selection_each_sample(const struct selection *selection, sample_visitor *visit, void *context)
{
	struct sample_scan scan = {selection, visit, context};
	read_samples(selection->profile, take_sample, &scan);
	return profile_status(selection->profile);
}

struct arc_scan {
	const struct selection *selection;
	arc_visitor *visit;
	void *context;
};

// An arc knows nothing of the frames beyond its ends, so the frame filters can judge only those.
static bool passes_frame_filters(const struct profile *profile, const struct arc_row *arc)
{
	const struct stack_map *map = &profile->stack_map;
	ptrdiff_t caller = arc->caller - profile->locations.items, callee = arc->callee - profile->locations.items;
	return !map->is_location_focused || (!map->is_location_left_out[caller] && !map->is_location_left_out[callee] &&
										 (map->is_location_focused[caller] || map->is_location_focused[callee]));
}

static void take_arc(void *context, const struct arc_row *stored)
{
	const struct arc_scan *scan = context;
	struct arc_row arc = *stored;
	arc.cost.weight = scan->selection->filter.by_samples ? arc.cost.samples : arc.cost.weight;
	if (selection_admits(scan->selection, arc.cost.event, arc.cost.thread, arc.cost.cpu) &&
		passes_frame_filters(scan->selection->profile, &arc))
		scan->visit(scan->context, &arc);
}

void selection_each_arc(const struct selection *selection, arc_visitor *visit, void *context)
{
	read_arcs(selection->profile, take_arc, &(struct arc_scan){selection, visit, context});
}

bool *selection_runs_with_event(const struct selection *selection)
{
	bool *has_event = fp_alloc(selection->profile->runs.count, sizeof(bool));
	for (size_t id = 1; id < selection->profile->events.count; id++)
		has_event[selection->profile->events.items[id].run] |= selection->has_event[id];
	return has_event;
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
	uint32_t *last = &summing->last_with_stack[sample->recorded_stack];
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
		.is_summed = fp_alloc(profile->events.count, sizeof(bool)),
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
		read_totals(profile, selection->tasks.has_any ? take_timeless_total : take_total, selection);
	FP_EACH (cost, &selection->costs)
		if (selection->is_summed[cost->event]) {
			selection->samples += cost->samples;
			selection->weight += cost->weight;
		}
	return profile_status(profile);
}

void selection_deinit(struct selection *selection)
{
	free(selection->has_run);
	free(selection->has_event);
	free(selection->has_thread);
	free(selection->is_summed);
	free(selection->whole_event);
	FP_ARRAY_FREE(&selection->events);
	FP_ARRAY_FREE(&selection->cpus);
	tasks_deinit(&selection->tasks);
	FP_ARRAY_FREE(&selection->costs);
	*selection = (struct selection){0};
}

bool selection_has_callers(const struct selection *selection)
{
	FP_EACH (cost, &selection->costs) {
		uint32_t parent = selection->profile->stacks.items[cost->recorded_stack].parent;
		if (parent && leaf_of(selection->profile, parent)->kind != FP_AT_CUT)
			return true;
	}
	return false;
}
