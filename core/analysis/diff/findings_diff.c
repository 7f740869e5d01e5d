// A finding that only one side has is new or fixed only if the other side would have shown it: some run there reached
// its end and listed that kind, and none of its findings without a match could be the same one under other names.
#include "analysis/diff/findings_diff.h"

#include "analysis/diff/finding_match.h"
#include "analysis/findings/coverage.h"

#include <math.h>

// One side while the comparison is made.
struct side_state {
	const struct findings *findings;
	struct run_coverage *coverage;
	struct fleet whole;          // the bundles that were checked; those that are incomplete are left out
	struct fleet *leak_checks;   // the same for leaks
	struct fp_map obstacles;     // a cache of obstacle_on, by kind and the run that shows it on the other side
	struct fp_strings unmatched; // the kinds of its findings that the other side lacks
	struct fp_strings unnamed;   // and the kinds of those among them that have no names
};

// What the findings of one change add up to on one side.
struct sums {
	double bytes, count;
	bool lacks_counts, is_unnamed;
};

const char *diff_status_name(enum diff_status status)
{
	static const char *const names[DIFF_STATUSES] = {"new", "grown", "shrunk", "fixed", "not comparable", "remaining"};
	return names[status];
}

static void side_init(struct side_state *state, const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	FP_AUTO_FREE bool *is_checked = fp_alloc(profile->runs.count, sizeof(bool));
	FP_AUTO_FREE bool *lists_leaks = fp_alloc(profile->runs.count, sizeof(bool));
	state->coverage = coverage_of(selection);
	for (uint32_t run = 1; run < profile->runs.count; run++) {
		is_checked[run] = state->coverage[run].is_checked;
		lists_leaks[run] = is_checked[run] && state->coverage[run].is_whole && state->coverage[run].lists_leaks;
	}
	fleet_init(&state->whole, profile, is_checked, false);
	FP_EACH (recording, &state->whole.recordings)
		recording->is_left_out = !state->coverage[recording->run].is_whole;
	fleet_init(state->leak_checks, profile, lists_leaks, false);
	FP_EACH (finding, &state->findings->all)
		FP_EACH (occurrence, &finding->occurrences)
			if (finding->level == FP_LEVEL_ERROR && lists_leaks[occurrence->run])
				fleet_recording(state->leak_checks, occurrence->run)->amount += (double)occurrence->bytes;
	fleet_find_outliers(state->leak_checks);
}

static void side_deinit(struct side_state *state)
{
	free(state->coverage);
	fleet_deinit(&state->whole);
	fp_map_deinit(&state->obstacles);
	fp_strings_deinit(&state->unmatched);
	fp_strings_deinit(&state->unnamed);
}

static uint64_t mean_lost_bytes(const struct side_state *state, const struct selection *selection)
{
	size_t count = fleet_size(state->leak_checks);
	if (!count)
		return NOT_MEASURED;
	if (count == state->whole.recordings.count)
		return state->findings->lost_bytes / count;
	FP_AUTO_FREE bool *is_counted = fp_alloc(selection->profile->runs.count, sizeof(bool));
	FP_AUTO(findings_deinit) struct findings counted;
	struct selection narrowed = *selection;
	for (uint32_t run = 1; run < selection->profile->runs.count; run++)
		is_counted[run] = fleet_counts(state->leak_checks, run);
	narrowed.has_run = is_counted;
	findings_collect(&narrowed, NULL, &counted);
	return counted.lost_bytes / count;
}

// Adds the finding's mean over the bundles that count. One that only the others have is averaged over all bundles.
static void add_finding(const struct side_state *state, const struct finding *finding, struct sums *sums)
{
	const struct fleet *fleet = finding_is_leak(finding) ? state->leak_checks : &state->whole;
	bool is_counted_anywhere = false;
	FP_EACH (occurrence, &finding->occurrences)
		is_counted_anywhere |= fleet_counts(fleet, occurrence->run);
	double bundles = (double)(is_counted_anywhere ? fleet_size(fleet) : FP_MAX(state->whole.recordings.count, 1));
	double own_share = finding->bytes ? (double)finding->own_bytes / (double)finding->bytes : 0;
	FP_EACH (occurrence, &finding->occurrences)
		if (!is_counted_anywhere || fleet_counts(fleet, occurrence->run)) {
			sums->bytes += (double)occurrence->bytes * own_share / bundles;
			sums->count += (double)occurrence->count / bundles;
			sums->lacks_counts |= !occurrence->count && !finding_is_leak(finding);
		}
	sums->is_unnamed |= !finding->is_named && finding_main_stack(finding);
}

// What keeps this side from showing a finding that the other side has.
static enum diff_obstacle obstacle_on(struct side_state *state, const struct side_state *other,
									  const struct finding *finding)
{
	uint32_t shown_by = finding->occurrences.items->run;
	uint32_t *cached = fp_map_at(&state->obstacles, (uintptr_t)finding->kind, shown_by);
	if (*cached)
		return *cached - 1;
	const struct run_coverage *source = &other->coverage[shown_by];
	enum diff_obstacle obstacle = fleet_size(&state->whole) ? OBSTACLE_UNCHECKED : OBSTACLE_INCOMPLETE;
	for (uint32_t run = 1; obstacle && run < state->findings->profile->runs.count; run++) {
		const struct run_coverage *coverage = &state->coverage[run];
		// If the run that shows this kind is said to omit it too, the two were recorded alike.
		bool omits_kind = coverage_omits(coverage, finding->kind) && !coverage_omits(source, finding->kind);
		if (coverage->is_checked && coverage->is_whole && text_equal(coverage->tool, source->tool) && !omits_kind &&
			(coverage->lists_leaks || !finding_is_leak(finding)))
			obstacle = OBSTACLE_NONE;
	}
	*cached = obstacle + 1;
	return obstacle;
}

static uint64_t whole_number(double amount)
{
	return (uint64_t)fmin(amount + 0.5, 9e18);
}

static void judge_one_sided(struct finding_change *change, struct side_state states[SIDES], const struct sums *sums)
{
	enum side absent = other_side(change->side);
	const char *kind = change->finding->kind;
	change->obstacle = obstacle_on(&states[absent], &states[change->side], change->finding);
	if (!change->obstacle &&
		fp_strings_find(sums->is_unnamed ? &states[absent].unmatched : &states[absent].unnamed, kind))
		change->obstacle = OBSTACLE_UNNAMED;
	change->status = change->obstacle ? DIFF_NOT_COMPARABLE : change->side == NEW ? DIFF_NEW : DIFF_FIXED;
	if (change->obstacle)
		change->bytes[absent] = change->count[absent] = NOT_MEASURED;
}

// One more record means that another line of the same function has gone wrong, so that is new.
static void judge_two_sided(struct finding_change *change, struct side_state states[SIDES],
							const struct sums sums[SIDES], double least_change)
{
	bool is_leak = finding_is_leak(change->finding);
	bool has_new_records = change->records[NEW] > change->records[OLD];
	double growth =
		is_leak ? (double)change->bytes[NEW] - (double)change->bytes[OLD] : sums[NEW].count - sums[OLD].count;
	if (!is_leak &&
		(!both_measured(change->count) || fabs(growth) < least_change * fmax(sums[OLD].count, sums[NEW].count)))
		growth = 0;
	change->status = has_new_records ? DIFF_NEW : growth > 0 ? DIFF_GROWN : growth < 0 ? DIFF_SHRUNK : DIFF_REMAINING;
	if (change->status == DIFF_REMAINING)
		return;
	// The side that shows less may only have stopped early.
	enum side lesser = change->status == DIFF_SHRUNK ? NEW : OLD;
	if (!fleet_size(&states[lesser].whole))
		change->obstacle = OBSTACLE_INCOMPLETE;
	else if (is_leak && !fleet_size(states[lesser].leak_checks))
		change->obstacle = OBSTACLE_UNCHECKED;
	change->status = change->obstacle ? DIFF_NOT_COMPARABLE : change->status;
}

struct group {
	struct finding_change change;
	struct sums sums[SIDES];
};

static void gather(struct group *all, const uint32_t *numbers, struct side_state *state, enum side side)
{
	for (size_t i = 0; i < state->findings->all.count; i++) {
		const struct finding *finding = &state->findings->all.items[i];
		struct finding_change *change = &all[numbers[i]].change;
		if (!change->finding || (finding->is_named && !change->finding->is_named)) {
			change->finding = finding;
			change->side = side;
		}
		change->rank = numbers[i];
		change->records[side]++;
		add_finding(state, finding, &all[numbers[i]].sums[side]);
	}
}

static int compare_changes(const void *left, const void *right)
{
	const struct finding_change *a = left, *b = right;
	return a->status != b->status ? FP_COMPARE(a->status, b->status) : FP_COMPARE(a->rank, b->rank);
}

static void list_changes(struct findings_diff *diff, struct side_state states[SIDES], double least_change)
{
	FP_AUTO_FREE uint32_t *of_old = fp_alloc(diff->sides[OLD].all.count + 1, sizeof(uint32_t));
	FP_AUTO_FREE uint32_t *of_new = fp_alloc(diff->sides[NEW].all.count + 1, sizeof(uint32_t));
	FP_AUTO_ARRAY(struct group) groups = {0};
	uint32_t count = findings_match(diff->sides, (uint32_t *const[]){of_old, of_new});
	FP_RESIZE(&groups, count + 1);
	gather(groups.items, of_new, &states[NEW], NEW);
	gather(groups.items, of_old, &states[OLD], OLD);
	FP_EACH (group, &groups) {
		const struct finding_change *change = &group->change;
		if (!change->finding || change->records[other_side(change->side)])
			continue;
		fp_strings_id(&states[change->side].unmatched, change->finding->kind);
		if (group->sums[change->side].is_unnamed)
			fp_strings_id(&states[change->side].unnamed, change->finding->kind);
	}
	FP_EACH (group, &groups) {
		if (!group->change.finding)
			continue;
		struct finding_change *change = FP_PUSH(&diff->changes, group->change);
		for (enum side side = OLD; side < SIDES; side++) {
			change->bytes[side] = whole_number(group->sums[side].bytes);
			change->count[side] = group->sums[side].lacks_counts ? NOT_MEASURED : whole_number(group->sums[side].count);
		}
		if (change->records[OLD] && change->records[NEW])
			judge_two_sided(change, states, group->sums, least_change);
		else
			judge_one_sided(change, states, &group->sums[change->side]);
		diff->with_status[change->status]++;
	}
	FP_SORT(&diff->changes, compare_changes);
}

bool findings_diff_compute(const struct selection *const selections[SIDES], double least_change,
						   struct findings_diff *diff)
{
	struct side_state states[SIDES];
	for (enum side side = OLD; side < SIDES; side++)
		findings_collect(selections[side], NULL, &diff->sides[side]);
	if (!diff->sides[OLD].run_count || !diff->sides[NEW].run_count)
		return false;
	for (enum side side = OLD; side < SIDES; side++) {
		states[side] = (struct side_state){&diff->sides[side], .leak_checks = &diff->leak_checks[side]};
		side_init(&states[side], selections[side]);
		diff->bundles[side] = states[side].whole.recordings.count;
		diff->lost_bytes[side] = mean_lost_bytes(&states[side], selections[side]);
	}
	list_changes(diff, states, least_change);
	side_deinit(&states[OLD]);
	side_deinit(&states[NEW]);
	return true;
}

void findings_diff_deinit(struct findings_diff *diff)
{
	for (enum side side = OLD; side < SIDES; side++) {
		findings_deinit(&diff->sides[side]);
		fleet_deinit(&diff->leak_checks[side]);
	}
	FP_ARRAY_FREE(&diff->changes);
}
