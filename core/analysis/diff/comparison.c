// Runs each comparison that both sides allow, and states as caveats what was left out of them.
#include "analysis/diff/comparison.h"

#include "analysis/cost/charged_calls.h"

#define MODULES_NAMED 5

#define ADD_CAVEAT(comparison, kind, fix, ...) \
	FP_PUSH( \
		&(comparison)->trust.caveats, \
		(struct caveat){(kind), FP_LOSS, -1, 0, fp_intern_format(&(comparison)->trust.strings, __VA_ARGS__), (fix)})
#define NOT_COMPARABLE "not-comparable"

static void add_outliers(struct comparison *comparison, const struct fleet fleets[SIDES], const char *measure)
{
	for (enum side side = OLD; side < SIDES; side++)
		FP_EACH (recording, &fleets[side].recordings) {
			if (!recording->is_outlier)
				continue;
			FP_AUTO_FREE char *name = recording_name(&fleets[side], recording);
			double ratio = recording->amount / recording->exposure / fleets[side].median;
			FP_PUSH(&comparison->outliers,
					(struct outlier){side, &fleets[side].profile->runs.items[recording->run],
									 fp_intern(&comparison->trust.strings, name), measure, ratio});
			ADD_CAVEAT(comparison, "outlier", NULL,
					   "%s is left out as an outlier: its %s is %.3g times the median of the %s input", name, measure,
					   ratio, side_name(side));
		}
}

static void explain_uneven_modules(struct comparison *comparison)
{
	for (enum side side = OLD; side < SIDES; side++) {
		const char *names = NULL;
		size_t count = 0;
		FP_EACH (family, &comparison->costs.common.families)
			if (family->is_uneven && family->least[side] < FP_MAX(family->most, NAMED_SOME) && count++ < MODULES_NAMED)
				names =
					names ? fp_intern_format(&comparison->trust.strings, "%s, %s", names, family->name) : family->name;
		if (count)
			ADD_CAVEAT(
				comparison, NOT_COMPARABLE, "give both inputs their symbols, with --symbols PATH or --kallsyms FILE",
				"the functions of %s%s are not comparable, since the %s input lacks names; each module is compared as a whole",
				names, count > MODULES_NAMED ? " and more" : "", side_name(side));
	}
}

static void explain_costs(struct comparison *comparison)
{
	const struct cost_diff *costs = &comparison->costs;
	add_outliers(comparison, costs->fleets, "cost");
	explain_uneven_modules(comparison);
	if (fp_strings_find(&costs->names, C_LIBRARY_ROW))
		ADD_CAVEAT(comparison, NOT_COMPARABLE, "give both inputs as perf.data, or both as text", "%s",
				   "the C library is compared as a whole, since perf script has other names for its functions");
	for (enum side side = OLD; side < SIDES; side++) {
		const struct comparable *other = &costs->sides[other_side(side)];
		if (costs->weight[side] == NOT_MEASURED)
			ADD_CAVEAT(comparison, NOT_COMPARABLE, NULL, "costs are not comparable, since the %s input has no samples",
					   side_name(side));
		else if (!costs->has_callers[side] && costs->has_callers[other_side(side)])
			ADD_CAVEAT(comparison, NOT_COMPARABLE, "record both with the same --call-graph",
					   "total costs are not comparable, since the %s input has no call stacks", side_name(side));
		if (other->omits_kernel || other->omits_user)
			ADD_CAVEAT(comparison, NOT_COMPARABLE, "record both with the same event",
					   "cost in %s is not comparable and is left out, since the %s input measures only %s",
					   other->omits_kernel ? "the kernel" : "user space", side_name(side),
					   comparison->selections[side]->event);
	}
}

static void explain_findings(struct comparison *comparison)
{
	static const char *const reasons[OBSTACLES][2] = {
		[OBSTACLE_INCOMPLETE] = {"a run did not reach its end", NULL},
		[OBSTACLE_UNCHECKED] = {"one input did not look for their kind, or did not list it",
								"record both with the same tool and options, up to the program's normal end"},
		[OBSTACLE_UNNAMED] = {"names are missing that would tell whether they are the same",
							  "give both builds' debug files with --symbols PATH"},
	};
	size_t counts[OBSTACLES] = {0};
	add_outliers(comparison, comparison->findings.leak_checks, "leaked memory");
	FP_EACH (change, &comparison->findings.changes)
		counts[change->obstacle]++;
	for (enum diff_obstacle obstacle = OBSTACLE_NONE + 1; obstacle < OBSTACLES; obstacle++)
		if (counts[obstacle])
			ADD_CAVEAT(comparison, NOT_COMPARABLE, reasons[obstacle][1], "%zu finding%s not comparable: %s",
					   counts[obstacle], counts[obstacle] == 1 ? " is" : "s are", reasons[obstacle][0]);
}

static void explain_heap(struct comparison *comparison)
{
	add_outliers(comparison, comparison->heap.fleets, "heap peak");
	if (comparison->heap.measures_differ)
		ADD_CAVEAT(comparison, NOT_COMPARABLE, "record both with the same tool and options", "%s",
				   "the heaps are not comparable, since the two inputs measure different things");
}

static void explain(struct comparison *comparison)
{
	if (comparison->has_costs)
		explain_costs(comparison);
	if (comparison->has_findings)
		explain_findings(comparison);
	if (comparison->has_heap)
		explain_heap(comparison);
	if (comparison->crashes.with_status[CRASH_NOT_COMPARABLE])
		ADD_CAVEAT(comparison, NOT_COMPARABLE, "give both builds' binaries and debug files with --symbols PATH", "%s",
				   "some crashes are not comparable: names are missing that would tell whether they are the same");
	for (enum side side = OLD; side < SIDES; side++) {
		if (!comparison->has_findings && comparison->findings.sides[side].run_count)
			ADD_CAVEAT(comparison, NOT_COMPARABLE, NULL,
					   "findings are not comparable, since only the %s input was checked for them", side_name(side));
		if (!comparison->has_crashes && comparison->crashes.sides[side].all.count)
			ADD_CAVEAT(comparison, NOT_COMPARABLE, NULL,
					   "crashes are not comparable, since only the %s input would show them", side_name(side));
		if (!comparison->has_heap && comparison->heap.has_profile[side])
			ADD_CAVEAT(comparison, NOT_COMPARABLE, NULL,
					   "the heap is not comparable, since only the %s input has a heap profile", side_name(side));
	}
}

static void add_caveat_of_side(struct comparison *comparison, enum side side, const struct caveat *caveat)
{
	struct caveat *added = FP_PUSH(&comparison->trust.caveats, *caveat);
	added->what = fp_intern_format(&comparison->trust.strings, "%s (%s input)", caveat->what, side_name(side));
	const struct caveat *other = trust_find_alike(comparison->trusts[other_side(side)], caveat);
	if (other) {
		added->is_on_both_sides = true;
		added->is_repeat = other->share > caveat->share || (other->share == caveat->share && side == NEW);
	}
}

static void merge_trust(struct comparison *comparison)
{
	struct trust *merged = &comparison->trust;
	merged->named_share = 1;
	for (int severity = FP_INCOMPLETE; severity >= FP_NOTE; severity--) {
		if (severity == FP_LOSS)
			explain(comparison);
		for (enum side side = OLD; side < SIDES; side++) {
			const struct trust *trust = comparison->trusts[side];
			merged->is_incomplete |= trust->is_incomplete;
			merged->named_share = FP_MIN(merged->named_share, trust->named_share);
			merged->truncated_share = FP_MAX(merged->truncated_share, trust->truncated_share);
			FP_EACH (caveat, &trust->caveats)
				if ((int)caveat->severity == severity)
					add_caveat_of_side(comparison, side, caveat);
		}
	}
}

// Leaked and allocated bytes are exact: they have their own comparisons, and no noise to test against.
static bool is_sampled(const struct comparison *comparison)
{
	const struct selection *old = comparison->selections[OLD];
	bool is_derived = old->flags & FP_EVENT_DERIVED;
	return !(comparison->has_findings || comparison->has_crashes || comparison->has_heap) ||
		   (old->samples && !is_derived && !old->filter.by_samples);
}

static bool shows_own_costs(const struct selection *old, const struct selection *new)
{
	return (selection_has_callers(old) && selection_has_callers(new)) ||
		   (can_charge_calls(old) && can_charge_calls(new));
}

struct fp_error *comparison_compute(struct comparison *comparison, struct cost_diff_options options)
{
	comparison->has_findings =
		findings_diff_compute(comparison->selections, options.least_change, &comparison->findings);
	comparison->has_heap = heap_diff_compute(comparison->selections, &comparison->heap);
	comparison->has_crashes = crashes_diff_compute(comparison->selections, &comparison->crashes);
	comparison->has_costs = is_sampled(comparison);
	comparison->has_own_costs =
		comparison->has_costs && shows_own_costs(comparison->selections[OLD], comparison->selections[NEW]);
	// This comes first, because it moves the profiles' arrays, which the other comparison of costs borrows.
	if (comparison->has_own_costs)
		FP_TRY(own_diff_compute(comparison->profiles, comparison->selections, comparison->frames, options,
								&comparison->own));
	if (comparison->has_costs)
		FP_TRY(cost_diff_compute(comparison->selections, options, &comparison->costs));
	merge_trust(comparison);
	return NULL;
}

void comparison_deinit(struct comparison *comparison)
{
	trust_deinit(&comparison->trust);
	cost_diff_deinit(&comparison->costs);
	own_diff_deinit(&comparison->own);
	findings_diff_deinit(&comparison->findings);
	crashes_diff_deinit(&comparison->crashes);
	heap_diff_deinit(&comparison->heap);
	FP_ARRAY_FREE(&comparison->outliers);
	FP_ARRAY_FREE(&comparison->failures);
}
