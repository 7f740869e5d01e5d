// Compares cost per function, and tests each change against sampling noise.
#include "analysis/diff/cost_diff.h"

#include "analysis/cost/top.h"

#include <math.h>

static enum fp_arch arch_of(const struct selection *selection)
{
	for (size_t id = 1; id < selection->profile->runs.count; id++)
		if (selection->has_run[id])
			return fp_arch_named(facts_get(&selection->profile->runs.items[id].facts, "arch"));
	return FP_ARCH_UNKNOWN;
}

size_t count_bundles(const struct selection *selection, const bool *is_counted)
{
	FP_AUTO(fp_map_deinit) struct fp_map bundles = {0};
	for (size_t id = 1; id < selection->profile->runs.count; id++)
		if (is_counted[id])
			*fp_map_at(&bundles, selection->profile->runs.items[id].bundle_id, 0) = 1;
	return FP_MAX(bundles.count, 1);
}

// Returns a flag per run that says whether the run has the selected event.
static bool *runs_with_event(const struct selection *selection)
{
	bool *has_event = fp_alloc(selection->profile->runs.count, sizeof(bool));
	for (size_t id = 1; id < selection->profile->events.count; id++)
		has_event[selection->profile->events.items[id].run] |= selection->has_event[id];
	return has_event;
}

// Returns the summed length of the runs in nanoseconds, or 0 if some run has no times.
static double length_of(const struct selection *selection, const bool *is_counted)
{
	double length = 0;
	for (size_t id = 1; id < selection->profile->runs.count; id++) {
		const struct run *run = &selection->profile->runs.items[id];
		if (is_counted[id] && !run->has_times)
			return 0;
		if (is_counted[id])
			length += (double)FP_MAX(FP_MIN(run->last_time - run->first_time, selection->until) - selection->from, 0);
	}
	return length;
}

static bool is_cpu_time(const char *event)
{
	return strstr(event, "-clock") || strcmp(event, "cpu-time") == 0;
}

static bool lacks_sample_counts(const struct selection *selection)
{
	return selection->costs.count && !selection->samples;
}

static struct fp_error *check_events(const struct selection *old, const struct selection *new)
{
	if (!old->event || !new->event)
		return fp_error_new("the %s input has no cost to compare", old->event ? "new" : "old");
	size_t stem = strcspn(old->event, ":");
	bool is_same = strncmp(old->event, new->event, stem) == 0 && strcspn(new->event, ":") == stem;
	if (is_same || (is_cpu_time(old->event) && is_cpu_time(new->event)) || old->filter.by_samples)
		return NULL;
	return fp_error_new(
		"the old input measures %s and the new one %s: choose one that both have with --event, or compare "
		"sample counts with --weight samples",
		old->event, new->event);
}

struct tally {
	struct cost_diff *diff;
	struct fp_map row_by_name;
	const struct selection *selection;
	double scale;
};

static struct function_change *row_of(struct tally *tally, const char *function)
{
	uint32_t *number = fp_map_at(&tally->row_by_name, (uintptr_t)function, 0);
	if (!*number) {
		FP_PUSH(&tally->diff->functions, (struct function_change){.function = function, .p_value = 1});
		*number = (uint32_t)tally->diff->functions.count;
	}
	return &tally->diff->functions.items[*number - 1];
}

// Samples arrive independently, so the variance of their summed weight is the sum of their squares.
static void add_variance(void *context, const struct cost *cost, int64_t time)
{
	(void)time;
	struct tally *tally = context;
	const struct profile *profile = tally->selection->profile;
	double weight = (double)cost->weight * tally->scale;
	row_of(tally, physical_frame(profile, leaf_of(profile, cost->stack))->function)->variance +=
		weight * weight / (double)FP_MAX(cost->samples, 1);
}

static uint64_t scaled(uint64_t weight, double scale)
{
	return scale == 1 ? weight : (uint64_t)fmin((double)weight * scale + 0.5, 9e18);
}

static struct fp_error *add_side(struct tally *tally, enum side side)
{
	const struct selection *selection = tally->selection = &tally->diff->sides[side].selection;
	FP_AUTO_FREE top_rows rows = {0};
	tally->scale = side == NEW ? tally->diff->scale : 1;
	tally->diff->weight[side] = scaled(selection->weight, tally->scale);
	top_compute(selection, KEY_BIT(KEY_FUNCTION), false, &rows);
	FP_EACH (row, &rows) {
		struct function_change *change = row_of(tally, row->label.values[KEY_FUNCTION].text);
		change->self[side] = scaled(row->self, tally->scale);
		change->total[side] = scaled(row->total, tally->scale);
		change->samples[side] = row->samples;
	}
	// Where single samples are kept their periods may differ; elsewhere those of one stack are taken to be equal.
	FP_EACH (cost, &selection->costs)
		if (!selection->profile->runs.items[selection->profile->events.items[cost->event].run].has_times)
			add_variance(tally, cost, 0);
	return selection_each_sample(selection, add_variance, tally);
}

static double change_in_self(const struct function_change *change)
{
	return fabs((double)change->self[NEW] - (double)change->self[OLD]);
}

static int compare_p_values(const void *a, const void *b)
{
	return FP_COMPARE(((const struct function_change *)a)->p_value, ((const struct function_change *)b)->p_value);
}

static int compare_importance(const void *left, const void *right)
{
	const struct function_change *a = left, *b = right;
	if (a->is_flagged != b->is_flagged)
		return FP_COMPARE(b->is_flagged, a->is_flagged);
	if (change_in_self(a) != change_in_self(b))
		return FP_COMPARE(change_in_self(b), change_in_self(a));
	return text_compare(a->function, b->function);
}

// A two-sided z-test for each function, with Holm's correction for their number.
static void flag_changes(struct cost_diff *diff, double least_change)
{
	FP_EACH (change, &diff->functions)
		if (change->variance > 0 && !diff->lacks_sample_counts) {
			change->p_value = erfc(change_in_self(change) / sqrt(2 * change->variance));
			diff->tested++;
		}
	FP_SORT(&diff->functions, compare_p_values);
	for (size_t rank = 0; rank < diff->tested; rank++) {
		struct function_change *change = &diff->functions.items[rank];
		if (change->p_value > FALSE_ALARM_RATE / (double)(diff->tested - rank))
			break;
		change->is_flagged =
			change_in_self(change) >= least_change * (double)FP_MAX(change->self[OLD], change->self[NEW]);
	}
	FP_SORT(&diff->functions, compare_importance);
}

struct fp_error *cost_diff_compute(const struct selection *old, const struct selection *new,
								   struct cost_diff_options options, struct cost_diff *diff)
{
	*diff = (struct cost_diff){.scale = 1};
	FP_TRY(check_events(old, new));
	diff->lacks_sample_counts = lacks_sample_counts(old) || lacks_sample_counts(new);
	if (diff->lacks_sample_counts && old->filter.by_samples)
		return fp_error_new("--weight samples: the %s input has no sample counts", old->samples ? "new" : "old");
	FP_AUTO_FREE bool *in_old = runs_with_event(old), *in_new = runs_with_event(new);
	double lengths[SIDES] = {length_of(old, in_old), length_of(new, in_new)};
	if (options.normalise && (lengths[OLD] <= 0 || lengths[NEW] <= 0))
		return fp_error_new("--normalise: the %s input does not say how long it ran", lengths[OLD] > 0 ? "new" : "old");
	diff->bundles[OLD] = count_bundles(old, in_old);
	diff->bundles[NEW] = count_bundles(new, in_new);
	diff->scale =
		options.normalise ? lengths[OLD] / lengths[NEW] : (double)diff->bundles[OLD] / (double)diff->bundles[NEW];
	diff->is_normalised = options.normalise;
	bool across_architectures = arch_of(old) != arch_of(new) && arch_of(old) && arch_of(new);
	comparable_init(&diff->sides[OLD], old, &diff->names, across_architectures);
	comparable_init(&diff->sides[NEW], new, &diff->names, across_architectures);

	struct tally tally = {.diff = diff};
	struct fp_error *error = add_side(&tally, OLD);
	if (!error)
		error = add_side(&tally, NEW);
	fp_map_deinit(&tally.row_by_name);
	flag_changes(diff, options.least_change);
	return error;
}

void cost_diff_deinit(struct cost_diff *diff)
{
	comparable_deinit(&diff->sides[OLD]);
	comparable_deinit(&diff->sides[NEW]);
	FP_ARRAY_FREE(&diff->functions);
	fp_strings_deinit(&diff->names);
}
