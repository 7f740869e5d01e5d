// Concludes on crashes and hangs: one conclusion for each bug.
#include "analysis/summary/sources.h"
#include "base/format.h"

static void spread_over_fleet(struct summary *summary, struct conclusion *conclusion, const struct crash_group *group)
{
	const struct profile *profile = summary->selection->profile;
	FP_AUTO_FREE bool *is_chosen = fp_alloc(profile->runs.count, sizeof(bool));
	for (size_t id = 1; id < profile->runs.count; id++)
		is_chosen[id] =
			summary->selection->has_run[id] && facts_get(&profile->runs.items[id].facts, FP_FACT_SHOWS_CRASHES);
	FP_AUTO(fleet_deinit) struct fleet fleet;
	fleet_init(&fleet, profile, is_chosen, false);
	// Each core is one crash, so no recording stands out by its count.
	FP_EACH (member, &group->members) {
		struct recording *recording = fleet_recording(&fleet, (*member)->record.run);
		if (recording)
			recording->amount = 1;
	}
	conclusion_spread(summary, conclusion, &fleet, 0);
}

static void add_group(struct summary *summary, const struct crash_group *group, enum conclusion_kind kind)
{
	const struct crashes *crashes = summary->crashes;
	const struct crash *crash = group->example;
	size_t count = group->members.count;
	struct conclusion *conclusion = summary_add(
		summary, kind,
		count > 1 ? summary_text(summary, "%s, %s times", crash->headline, format_count(count).text) : crash->headline);
	conclusion->site = crash->site;
	conclusion->stack = stack_shown(crashes->profile, crash->record.threads.items[crash->culprit].stack);
	conclusion->thread = crash_thread(crashes->profile, crash, crash->culprit)->name;
	conclusion->share = (double)count / (double)crashes->all.count;
	conclusion->fingerprint = group->fingerprint;
	conclusion->next =
		suggested_command(summary, "crashes", crashes->groups.count > 1 ? "--group" : NULL, group->fingerprint);
	spread_over_fleet(summary, conclusion, group);
}

struct fp_error *conclude_on_crashes(struct summary *summary)
{
	const struct crashes *crashes = summary->crashes;
	size_t added[CONCLUSION_BOARD] = {0};
	if (crashes->run_count && crashes->groups.count != 1)
		FP_PUSH(&summary->overview, summary_keep(summary, crashes_count_text(crashes)));
	FP_EACH (group, &crashes->groups) {
		enum crash_cause cause = group->example->cause;
		enum conclusion_kind kind = cause == CAUSE_DEADLOCK  ? CONCLUSION_DEADLOCK
									: cause == CAUSE_WAITING ? CONCLUSION_STALL
															 : CONCLUSION_CRASH;
		if (added[kind]++ < MOST_OF_A_KIND)
			add_group(summary, group, kind);
	}
	return NULL;
}
