// Reduces both sides to what they have in common, leaves out outliers, sums cost by function and by recording, and
// tests each function's difference.
#include "analysis/diff/cost_diff.h"

#include "analysis/cost/top.h"
#include "analysis/frames/own_code.h"

#include <math.h>

// A folder with this many runs is taken for repeated recordings of one thing.
#define FEWEST_REPEATS 3
// Even exact counts in the loader and the C library move with paths and the environment, so a change in code that is
// not the user's own must be this share of the whole.
#define LEAST_RUNTIME_SHARE 0.001

const char *cost_status_name(enum cost_status status)
{
	static const char *const names[] = {NULL, "slower", "faster", "new", "gone", "not comparable"};
	return names[status];
}

bool cost_diff_has_spread(const struct cost_diff *diff)
{
	return fleet_size(&diff->fleets[OLD]) > 1 || fleet_size(&diff->fleets[NEW]) > 1;
}

static enum fp_arch arch_of(const struct selection *selection)
{
	for (size_t id = 1; id < selection->profile->runs.count; id++)
		if (selection->has_run[id])
			return fp_arch_named(facts_get(&selection->profile->runs.items[id].facts, "arch"));
	return FP_ARCH_UNKNOWN;
}

// Makes each recording's exposure its length in nanoseconds. Returns false if some run has no times or no length.
static bool measure_lengths(const struct selection *selection, struct fleet *fleet)
{
	FP_EACH (recording, &fleet->recordings)
		recording->exposure = 0;
	for (uint32_t id = 1; id < selection->profile->runs.count; id++) {
		const struct run *run = &selection->profile->runs.items[id];
		struct recording *recording = fleet_recording(fleet, id);
		if (recording && !run->has_times)
			return false;
		if (recording)
			recording->exposure +=
				(double)FP_MAX(FP_MIN(run->last_time - run->first_time, selection->until) - selection->from, 0);
	}
	FP_EACH (recording, &fleet->recordings)
		recording->is_left_out = recording->exposure <= 0;
	return fleet_size(fleet) > 0;
}

// A recording is a bundle. Where each side is a single bundle or folder with many runs, it is a run.
static void group_runs(const struct selection *const selections[SIDES], struct fleet fleets[SIDES])
{
	FP_AUTO_FREE bool *in_old = selection_runs_with_event(selections[OLD]),
					  *in_new = selection_runs_with_event(selections[NEW]);
	const bool *is_chosen[SIDES] = {in_old, in_new};
	size_t most_bundles = 0, most_runs = 0;
	for (enum side side = OLD; side < SIDES; side++) {
		size_t runs = 0;
		for (size_t id = 1; id < selections[side]->profile->runs.count; id++)
			runs += is_chosen[side][id];
		fleet_init(&fleets[side], selections[side]->profile, is_chosen[side], false);
		most_bundles = FP_MAX(most_bundles, fleets[side].recordings.count);
		most_runs = FP_MAX(most_runs, runs);
	}
	for (enum side side = OLD; most_bundles == 1 && most_runs >= FEWEST_REPEATS && side < SIDES; side++) {
		fleet_deinit(&fleets[side]);
		fleet_init(&fleets[side], selections[side]->profile, is_chosen[side], true);
	}
}

static uint32_t run_of(const struct selection *selection, const struct cost *cost)
{
	return selection->profile->events.items[cost->event].run;
}

static void drop_outliers(struct comparable *comparable, struct fleet *fleet)
{
	struct selection *selection = &comparable->selection;
	FP_EACH (cost, &selection->costs) {
		struct recording *recording = fleet_recording(fleet, run_of(selection, cost));
		if (recording)
			recording->amount += (double)cost->weight;
	}
	fleet_find_outliers(fleet);
	for (size_t id = 0; id < selection->profile->events.count; id++)
		selection->has_event[id] &= fleet_counts(fleet, selection->profile->events.items[id].run);
	comparable_drop_events(comparable);
}

// Whether the event's modifiers, as in "cycles:u" or "cpu/cycles/u", have one privilege level and not the other.
static bool is_restricted(const char *event, char level, char other)
{
	const char *mark = strrchr(event, strchr(event, ':') ? ':' : '/');
	return mark && !mark[1 + strspn(mark + 1, "ukhpPGHSDIWe")] && strchr(mark, level) && !strchr(mark, other);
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
	if (is_same || (old->flags & new->flags &FP_EVENT_CPU_TIME) || old->filter.by_samples)
		return NULL;
	return fp_error_new(
		"the old input measures %s and the new one %s: choose one that both have with --event, or compare "
		"sample counts with --weight samples",
		old->event, new->event);
}

// The state of summing one side.
struct tally {
	struct cost_diff *diff;
	struct fp_map row_by_name;
	enum side side;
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

static struct function_change *row_of_leaf(struct tally *tally, uint32_t stack)
{
	const struct profile *profile = &tally->diff->sides[tally->side].profile;
	return row_of(tally, physical_frame(profile, leaf_of(profile, stack))->function);
}

// Samples arrive independently, so the variance of their summed weight is the sum of their squares.
static void add_sampling_variance(void *context, const struct cost *cost, int64_t time)
{
	(void)time;
	struct tally *tally = context;
	double weight = (double)cost->weight * tally->scale;
	if (comparable_admits(&tally->diff->sides[tally->side], cost->recorded_stack))
		row_of_leaf(tally, cost->stack)->measurements[tally->side].sampling_variance +=
			weight * weight / (double)FP_MAX(cost->samples, 1);
}

// Sums from which the variance of a sum follows: that of each recording's amount around the common rate times its
// exposure. Recordings with an amount of 0 need not be added.
struct spread {
	double sum, squares, products;
};

static void spread_add(struct spread *spread, double amount, double exposure)
{
	spread->sum += amount;
	spread->squares += amount * amount;
	spread->products += amount * exposure;
}

// What all the spreads of one side have in common.
struct exposures {
	size_t count;
	double sum, squares;
};

static void measure(struct measurements *measurements, struct spread spread, struct exposures exposures)
{
	double rate = exposures.sum > 0 ? spread.sum / exposures.sum : 0;
	double residuals = spread.squares - 2 * rate * spread.products + rate * rate * exposures.squares;
	measurements->count = exposures.count;
	measurements->sum = spread.sum;
	if (exposures.count > 1)
		measurements->observed_variance = fmax(residuals, 0) * (double)exposures.count / (double)(exposures.count - 1);
}

// Fills in the side's measurements of each function and of the whole, but for their sampling variance.
static void measure_spread(struct tally *tally, struct measurements *whole)
{
	struct share {
		size_t row;
		double amount, exposure;
	};
	struct cost_diff *diff = tally->diff;
	const struct selection *selection = &diff->sides[tally->side].selection;
	const struct fleet *fleet = &diff->fleets[tally->side];
	FP_AUTO_ARRAY(struct share) shares = {0};
	FP_AUTO(fp_map_deinit) struct fp_map numbers = {0};
	FP_EACH (cost, &selection->costs) {
		const struct function_change *change = row_of_leaf(tally, cost->stack);
		size_t row = (size_t)(change - diff->functions.items);
		uint32_t run = run_of(selection, cost), *number = fp_map_at(&numbers, row, fleet->number_of_run[run]);
		struct share *share = *number && shares.items
								  ? &shares.items[*number - 1]
								  : FP_PUSH(&shares, (struct share){row, 0, fleet_recording(fleet, run)->exposure});
		*number = (uint32_t)(share - shares.items) + 1;
		share->amount += (double)cost->weight * tally->scale;
	}
	struct exposures exposures = {fleet_size(fleet), fleet_exposure(fleet)};
	struct spread of_whole = {0};
	FP_EACH (recording, &fleet->recordings)
		if (!recording->is_left_out) {
			exposures.squares += recording->exposure * recording->exposure;
			spread_add(&of_whole, recording->amount * tally->scale, recording->exposure);
		}
	measure(whole, of_whole, exposures);
	FP_AUTO_FREE struct spread *spreads = fp_alloc(diff->functions.count + 1, sizeof(*spreads));
	FP_EACH (share, &shares)
		spread_add(&spreads[share->row], share->amount, share->exposure);
	for (size_t row = 0; row < diff->functions.count; row++)
		measure(&diff->functions.items[row].measurements[tally->side], spreads[row], exposures);
}

static uint64_t scaled(uint64_t weight, double scale)
{
	return scale == 1 ? weight : (uint64_t)fmin((double)weight * scale + 0.5, 9e18);
}

static void mark_own_functions(struct tally *tally)
{
	const struct comparable *side = &tally->diff->sides[tally->side];
	FP_EACH (cost, &side->selection.costs) {
		const struct location *leaf = leaf_of(side->original, cost->stack);
		row_of_leaf(tally, cost->stack)->is_own |=
			code_is_own(code_of_frame(side->original, leaf, leaf->frame_count - 1));
	}
}

static struct fp_error *add_side(struct tally *tally, enum side side)
{
	const struct selection *selection = &tally->diff->sides[side].selection;
	tally->side = side;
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
	if (tally->diff->is_exact) {
		mark_own_functions(tally);
		return NULL;
	}
	// Where single samples are kept their periods may differ; elsewhere those of one stack are taken to be equal.
	FP_EACH (cost, &selection->costs)
		if (!selection->profile->runs.items[selection->profile->events.items[cost->event].run].has_times)
			add_sampling_variance(tally, cost, 0);
	return selection_each_sample(selection, add_sampling_variance, tally);
}

static double change_in_self(const struct function_change *change)
{
	// A cost that only one side shows is ranked by its size.
	if (!both_measured(change->self))
		return (double)FP_MIN(change->self[OLD], change->self[NEW]);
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

static double change_in_total(const struct function_change *change)
{
	return both_measured(change->total) ? fabs((double)change->total[NEW] - (double)change->total[OLD]) : 0;
}

static int compare_totals(const void *left, const void *right)
{
	int order = FP_COMPARE(change_in_total(right), change_in_total(left));
	return order ? order : compare_importance(left, right);
}

// Tests each function, with Holm's correction for their number.
static void flag_changes(struct cost_diff *diff, double least_change)
{
	FP_EACH (change, &diff->functions)
		if ((change->self[OLD] || change->self[NEW]) && both_measured(diff->weight) && !diff->lacks_sample_counts) {
			change->p_value = difference_p_value(change->measurements);
			diff->tested++;
		}
	FP_SORT(&diff->functions, compare_p_values);
	for (size_t rank = 0; rank < diff->tested; rank++) {
		struct function_change *change = &diff->functions.items[rank];
		if (change->p_value > FALSE_ALARM_RATE / (double)(diff->tested - rank))
			break;
		change->is_flagged =
			change_in_self(change) >= least_change * (double)FP_MAX(change->self[OLD], change->self[NEW]) &&
			(!diff->is_exact || change->is_own ||
			 change_in_self(change) >= LEAST_RUNTIME_SHARE * (double)diff->weight[OLD]);
	}
}

static void judge_change(const struct cost_diff *diff, struct function_change *change)
{
	if (!both_measured(diff->weight))
		change->status = COST_NOT_COMPARABLE;
	else if (!change->total[OLD] || !change->total[NEW])
		change->status = change->total[NEW] ? COST_NEW : COST_GONE;
	else if (change->is_flagged)
		change->status = change->self[NEW] > change->self[OLD] ? COST_SLOWER : COST_FASTER;
	for (enum side side = OLD; side < SIDES; side++)
		if (diff->weight[side] == NOT_MEASURED)
			change->self[side] = change->total[side] = NOT_MEASURED;
	if (both_measured(diff->weight) && diff->has_callers[OLD] != diff->has_callers[NEW])
		change->total[OLD] = change->total[NEW] = NOT_MEASURED;
}

static struct fp_error *compare_functions(struct cost_diff *diff, struct cost_diff_options options)
{
	struct tally tally = {.diff = diff};
	struct measurements whole[SIDES] = {0};
	struct fp_error *error = add_side(&tally, OLD);
	if (!error)
		error = add_side(&tally, NEW);
	for (enum side side = OLD; side < SIDES; side++) {
		tally.side = side;
		tally.scale = side == NEW ? diff->scale : 1;
		measure_spread(&tally, &whole[side]);
		FP_EACH (change, &diff->functions)
			whole[side].sampling_variance += change->measurements[side].sampling_variance;
		if (!diff->sides[side].selection.weight)
			diff->weight[side] = NOT_MEASURED;
	}
	FP_EACH (family, &diff->common.families) {
		uint32_t number = family->is_uneven ? fp_map_get(&tally.row_by_name, (uintptr_t)family->name, 0) : 0;
		if (number)
			diff->functions.items[number - 1].is_whole_module = true;
	}
	fp_map_deinit(&tally.row_by_name);
	diff->p_value = both_measured(diff->weight) && !diff->lacks_sample_counts ? difference_p_value(whole) : 1;
	flag_changes(diff, diff->is_exact ? options.least_exact_change : options.least_change);
	FP_EACH (change, &diff->functions)
		judge_change(diff, change);
	FP_SORT(&diff->functions, options.sorts_by_total ? compare_totals : compare_importance);
	return error;
}

struct fp_error *cost_diff_compute(const struct selection *const selections[SIDES], struct cost_diff_options options,
								   struct cost_diff *diff)
{
	const struct selection *old = selections[OLD], *new = selections[NEW];
	*diff = (struct cost_diff){.scale = 1};
	FP_TRY(check_events(old, new));
	diff->is_exact = old->flags & new->flags &FP_EVENT_EXACT;
	diff->lacks_sample_counts = !diff->is_exact && (lacks_sample_counts(old) || lacks_sample_counts(new));
	if (diff->lacks_sample_counts && old->filter.by_samples)
		return fp_error_new("--weight samples: the %s input has no sample counts", old->samples ? "new" : "old");
	group_runs(selections, diff->fleets);
	for (enum side side = OLD; side < SIDES; side++) {
		const char *own = selections[side]->event, *other = selections[other_side(side)]->event;
		struct comparable *comparable = &diff->sides[side];
		if (options.normalise && !measure_lengths(selections[side], &diff->fleets[side]))
			return fp_error_new("--normalise: the %s input does not say how long it ran", side_name(side));
		comparable->omits_kernel = is_restricted(other, 'u', 'k') && !is_restricted(own, 'u', 'k');
		comparable->omits_user = is_restricted(other, 'k', 'u') && !is_restricted(own, 'k', 'u');
		comparable_init(comparable, selections[side]);
		drop_outliers(comparable, &diff->fleets[side]);
		diff->has_callers[side] = selection_has_callers(&comparable->selection);
	}
	if (fleet_size(&diff->fleets[OLD]) && fleet_size(&diff->fleets[NEW]))
		diff->scale = fleet_exposure(&diff->fleets[OLD]) / fleet_exposure(&diff->fleets[NEW]);
	diff->is_normalised = options.normalise;

	diff->common.strings = &diff->names;
	// Types differ in width between architectures.
	diff->common.uses_short_names =
		options.uses_short_names || (arch_of(old) != arch_of(new) && arch_of(old) && arch_of(new));
	common_names_find(&diff->common,
					  (const struct selection *const[]){&diff->sides[OLD].selection, &diff->sides[NEW].selection});
	bool is_flat = diff->has_callers[OLD] != diff->has_callers[NEW] && old->weight && new->weight;
	for (enum side side = OLD; side < SIDES; side++)
		comparable_rename(&diff->sides[side], &diff->common, side, is_flat);
	return compare_functions(diff, options);
}

void cost_diff_deinit(struct cost_diff *diff)
{
	for (enum side side = OLD; side < SIDES; side++) {
		comparable_deinit(&diff->sides[side]);
		fleet_deinit(&diff->fleets[side]);
	}
	common_names_deinit(&diff->common);
	FP_ARRAY_FREE(&diff->functions);
	fp_strings_deinit(&diff->names);
}
