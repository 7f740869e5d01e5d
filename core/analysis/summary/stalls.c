// Concludes on the stalls of a scheduling trace. Those with the same victim, state and culprit make one conclusion.
#include "analysis/sched/stalls.h"

#include "analysis/sched/stall_text.h"
#include "analysis/summary/sources.h"
#include "base/format.h"

// In a fleet, a thread is known by its name.
static bool have_same_story(const struct profile *profile, const struct stall *a, const struct stall *b)
{
	const struct thread *threads = profile->threads.items;
	const struct blame_part *cause = stall_cause(a), *other = stall_cause(b);
	return threads[a->span.thread].name == threads[b->span.thread].name && a->span.kind == b->span.kind &&
		   cause->cause == other->cause && threads[cause->culprit].name == threads[other->culprit].name;
}

static void add_stall(struct summary *summary, const struct stalls *stalls, const struct stall *stall)
{
	const struct profile *profile = summary->selection->profile;
	const struct thread *thread = &profile->threads.items[stall->span.thread];
	FP_AUTO_FREE bool *is_traced = fp_alloc(profile->runs.count, sizeof(bool));
	FP_AUTO_FREE stack_frames frames = {0};
	FP_AUTO(fleet_deinit) struct fleet fleet;
	for (size_t id = 1; id < profile->runs.count; id++)
		is_traced[id] = summary->selection->has_run[id] && profile->runs.items[id].is_traced;
	fleet_init(&fleet, profile, is_traced, false);
	size_t count = 0;
	FP_EACH (other, &stalls->all) {
		struct recording *recording = have_same_story(profile, stall, other)
										  ? fleet_recording(&fleet, profile->threads.items[other->span.thread].run)
										  : NULL;
		count += recording != NULL;
		if (recording)
			recording->amount++;
	}
	const char *culprit_site = stall_cause(stall)->culprit != stall->span.thread
								   ? stack_site_text(profile, stall->culprit_stack, &summary->strings)
								   : NULL;
	const char *headline = summary_text(
		summary, "Thread %s%s. Cause: %s%s", stall_text(profile, stall, &summary->strings),
		count > 1 ? summary_text(summary, ", the longest of %s such stalls", format_count(count).text) : "",
		stall_cause_text(profile, stall, &summary->strings),
		culprit_site ? summary_text(summary, ", in %s", culprit_site) : "");
	struct conclusion *conclusion = summary_add(summary, CONCLUSION_STALL, headline);
	stack_expand(profile, stall->span.stack, &frames);
	conclusion->site = own_site(&frames) ? *own_site(&frames) : (struct stack_frame){0};
	conclusion->stack = own_site(&frames) ? stall->span.stack : 0;
	conclusion->thread = thread->name;
	conclusion->run = thread->run;
	conclusion->stalled_thread = stall->span.thread;
	conclusion->stall_start = stall->span.start - FP_MAX(profile->runs.items[thread->run].first_time, 0);
	conclusion->next = suggested_command(summary, "stalls", thread->name ? "--thread" : NULL, thread->name);
	conclusion_spread(summary, conclusion, &fleet, 0);
}

struct fp_error *conclude_on_stalls(struct summary *summary)
{
	const struct selection *selection = summary->selection;
	if (!selection_has_trace(selection))
		return NULL;
	if (!selection_has_states(selection)) {
		FP_PUSH(&summary->overview, "Stalls are not known: the scheduling trace shows no state of a chosen thread");
		return NULL;
	}
	FP_AUTO(baseline_deinit) struct baseline baseline;
	FP_AUTO(stalls_deinit) struct stalls stalls;
	const struct stall *told[MOST_OF_A_KIND];
	size_t count = 0;
	baseline_learn(selection, &baseline);
	stalls_find(selection, &baseline, 0, &stalls);
	FP_EACH (stall, &stalls.ranked) {
		bool is_new = !(*stall)->is_secondary && count < MOST_OF_A_KIND;
		for (size_t i = 0; i < count; i++)
			is_new = is_new && !have_same_story(selection->profile, told[i], *stall);
		if (is_new)
			add_stall(summary, &stalls, told[count++] = *stall);
	}
	uint64_t primary = stalls.count - stalls.secondary_count;
	FP_PUSH(&summary->overview,
			summary_text(summary, "The scheduling trace of %s has %s stall%s",
						 format_amount(selected_trace_length(selection), FP_UNIT_NANOSECONDS).text,
						 primary ? format_count(primary).text : "no", plural(primary ? primary : 1)));
	return NULL;
}
