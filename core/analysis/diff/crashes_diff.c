// Matches groups by fingerprint. A snapshot of a process that merely waits is no crash, and is left out.
#include "analysis/diff/crashes_diff.h"

#include "analysis/crashes/signature.h"

static bool is_same_bug(const struct crash_group *a, const struct crash_group *b)
{
	return text_equal(a->fingerprint, b->fingerprint) || crash_may_be(a->example, b->example) ||
		   crash_may_be(b->example, a->example);
}

static size_t count_of_bug(const struct crashes *crashes, const struct crash_group *bug)
{
	size_t count = 0;
	FP_EACH (group, &crashes->groups)
		count += is_same_bug(group, bug) ? group->members.count : 0;
	return count;
}

// A crash without names may be any bug of the other side.
static bool has_unmatched_unnamed(const struct crashes_diff *diff, enum side side)
{
	FP_EACH (group, &diff->sides[side].groups)
		if (!group->example->is_named && group->example->cause != CAUSE_WAITING &&
			!count_of_bug(&diff->sides[other_side(side)], group))
			return true;
	return false;
}

static void add_changes(struct crashes_diff *diff, enum side side, enum crash_status wanted)
{
	bool may_be_hidden = has_unmatched_unnamed(diff, other_side(side));
	FP_EACH (group, &diff->sides[side].groups) {
		struct crash_change change = {.group = group};
		change.count[side] = group->members.count;
		change.count[other_side(side)] = count_of_bug(&diff->sides[other_side(side)], group);
		bool other_has_any = diff->sides[other_side(side)].groups.count;
		change.status = change.count[other_side(side)]                                  ? CRASH_REMAINING
						: may_be_hidden || (!group->example->is_named && other_has_any) ? CRASH_NOT_COMPARABLE
						: side == NEW                                                   ? CRASH_NEW
																						: CRASH_GONE;
		if (change.status != wanted || group->example->cause == CAUSE_WAITING ||
			(wanted == CRASH_REMAINING && side == OLD))
			continue;
		FP_PUSH(&diff->changes, change);
		diff->with_status[wanted]++;
	}
}

bool crashes_diff_compute(const struct selection *const selections[SIDES], struct crashes_diff *diff)
{
	*diff = (struct crashes_diff){0};
	for (enum side side = OLD; side < SIDES; side++)
		crashes_collect(selections[side], &diff->sides[side]);
	if (!diff->sides[OLD].run_count || !diff->sides[NEW].run_count)
		return false;
	for (enum crash_status status = 0; status < CRASH_STATUSES; status++) {
		add_changes(diff, NEW, status);
		add_changes(diff, OLD, status);
	}
	return true;
}

void crashes_diff_deinit(struct crashes_diff *diff)
{
	for (enum side side = OLD; side < SIDES; side++)
		crashes_deinit(&diff->sides[side]);
	FP_ARRAY_FREE(&diff->changes);
}

const char *crash_status_name(enum crash_status status)
{
	static const char *const names[] = {"new", "gone", "not comparable", "remaining"};
	return names[status];
}
