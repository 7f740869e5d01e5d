// Concludes on where the CPU time goes: the own functions that stand out, with what their library calls are doing.
#include "analysis/cost/charged_calls.h"
#include "analysis/cost/cpu_use.h"
#include "analysis/sched/traces.h"
#include "analysis/summary/site_conclusion.h"
#include "analysis/summary/sources.h"
#include "base/format.h"

// A function stands out with this share of the cost, if it rests on enough samples not to be chance.
#define STANDS_OUT 0.05
#define FEWEST_SAMPLES 5
#define NEARLY_ALL 0.9
#define CPU_EVENTS (FP_EVENT_CPU_TIME | FP_EVENT_CPU_CYCLES)

// In a stripped program, the nearest caller that has a name says more than an address does.
static const char *place_of(struct summary *summary, const struct hot_sites *sites, const struct hot_site *site)
{
	const char *place = summary_place(summary, &site->frame);
	if (site->frame.function || !frame_is_own(&site->frame))
		return place;
	struct site_evidence evidence = hot_site_evidence(sites, site);
	FP_AUTO_FREE stack_frames frames = {0};
	stack_expand_recorded(sites->selection->profile, evidence.stack, &frames);
	const struct stack_frame *unnamed = own_site(&frames);
	FP_EACH (frame, &frames)
		if (unnamed && frame > unnamed && frame->function && frame_is_own(frame) && evidence.path_share > NEARLY_ALL)
			return summary_text(summary, "%s, under %s", place, summary_function(summary, frame));
	return place;
}

static const char *where_and_what(struct summary *summary, const struct hot_sites *sites, const struct hot_site *site)
{
	const char *place = place_of(summary, sites, site), *activities = summary_keep(summary, hot_site_activities(site));
	if (site->is_whole_kernel)
		return summary_text(summary, "the kernel, under no own code, %s", activities);
	if (sites->selection->unit == FP_UNIT_BYTES)
		return place;
	// A module's unnamed code is many functions, which call each other.
	if (!site->frame.function && !site->frame.range && site->parts.items->is_own)
		return place;
	// Without stacks, nothing shows what a function called.
	if (!selection_has_callers(sites->selection) &&
		((site->parts.count == 1 && site->parts.items->is_own) || !frame_is_own(&site->frame)))
		return place;
	return summary_text(summary, "%s, %s", place,
						frame_is_own(&site->frame) ? activities : "with no own code on its stacks");
}

static bool stands_out(const struct hot_sites *sites, const struct hot_site *site)
{
	bool is_sampled = sites->samples && !(sites->selection->flags & FP_EVENT_EXACT);
	return (double)site->weight >= STANDS_OUT * (double)sites->weight &&
		   (!is_sampled || site->samples >= FEWEST_SAMPLES);
}

static void conclude_on_sites(struct summary *summary, const struct hot_sites *sites)
{
	const struct selection *selection = sites->selection;
	enum conclusion_kind kind =
		selection->flags & FP_EVENT_DERIVED || selection->unit == FP_UNIT_BYTES ? CONCLUSION_HEAP : CONCLUSION_CPU;
	const char *whole = !(selection->flags & CPU_EVENTS) ? selection->event
						: sites->idle_weight             ? "the busy CPU time"
														 : "the CPU";
	size_t count = 0;
	for (; count < FP_MIN(sites->all.count, MOST_OF_A_KIND) && stands_out(sites, &sites->all.items[count]); count++) {
		const struct hot_site *site = &sites->all.items[count];
		const char *headline = summary_text(summary, "%s of %s is in %s",
											format_percent((double)site->weight / (double)sites->weight).text, whole,
											where_and_what(summary, sites, site));
		summary_add_site(summary, kind, headline, sites, site, STANDS_OUT / 2);
	}
	const struct hot_site *first = sites->all.items;
	double share = (double)first->weight / (double)sites->weight;
	if (!count && share >= STANDS_OUT)
		FP_PUSH(&summary->overview,
				summary_text(summary,
							 "With only %s sample%s of %s, nothing can be said to stand out; record for longer",
							 format_count(sites->samples).text, plural(sites->samples), selection->event));
	else if (!count)
		summary_add_site(summary, kind,
						 summary_text(summary, "No function stands out: the costliest has %s of %s, and is %s",
									  format_percent(share).text, whole, where_and_what(summary, sites, first)),
						 sites, first, share / 2);
	if (count && !selection_has_callers(selection) && !selection->has_charged_calls)
		FP_PUSH(
			&summary->overview,
			(const char *)"The input has no call stacks, so library and kernel cost cannot be charged to its callers");
}

// A function that is hot on one board in a hundred vanishes in the sum, but that board's whole cost stands out.
static void conclude_on_odd_boards(struct summary *summary, const struct hot_sites *sites)
{
	const struct selection *selection = sites->selection;
	const struct profile *profile = selection->profile;
	FP_AUTO_FREE bool *has_event = selection_runs_with_event(selection);
	FP_AUTO(fleet_deinit) struct fleet fleet;
	fleet_init(&fleet, profile, has_event, false);
	FP_EACH (recording, &fleet.recordings)
		recording->exposure = 0;
	for (uint32_t id = 1; id < profile->runs.count; id++)
		if (has_event[id])
			fleet_recording(&fleet, id)->exposure += (double)selected_length(selection, &profile->runs.items[id]);
	FP_EACH (recording, &fleet.recordings)
		recording->is_left_out = recording->exposure <= 0;
	FP_EACH (site, &sites->all)
		FP_EACH (index, &site->costs)
			fleet_recording(&fleet, profile->events.items[selection->costs.items[*index].event].run)->amount +=
				(double)selection->costs.items[*index].weight;
	fleet_find_outliers(&fleet);
	size_t count = 0;
	FP_EACH (recording, &fleet.recordings) {
		double ratio = recording->is_outlier ? recording->amount / recording->exposure / fleet.median : 0;
		if (ratio <= 1 || count++ >= MOST_OF_A_KIND)
			continue;
		const char *name = summary_keep(summary, recording_name(&fleet, recording));
		struct conclusion *conclusion = summary_add(
			summary, CONCLUSION_BOARD,
			summary_text(summary, "%s is an outlier: it used %.1f times the CPU of the median board", name, ratio));
		conclusion->run = recording->run;
		conclusion->board_count = 1;
		conclusion->next = suggested_command(summary, "summary", "--run", summary_text(summary, "%u", recording->run));
	}
}

// An input with no measure of CPU time still has its default event, unless other sources speak for that.
static bool is_only_measure(const struct summary *summary)
{
	const struct selection *usual = summary->selection;
	bool is_restated = (usual->flags & FP_EVENT_DERIVED) &&
					   (summary->heaps->count || summary->findings->run_count || summary->findings->all.count);
	// The counts of a trace's own events say nothing about cost.
	bool is_of_trace = !usual->filter.event && (usual->flags & FP_EVENT_SCHEDULING) && selection_has_trace(usual);
	return usual->event && !is_restated && !is_of_trace && !(usual->flags & FP_EVENT_SPAN);
}

struct fp_error *conclude_on_cpu(struct summary *summary)
{
	FP_AUTO(selection_deinit) struct selection other = {0};
	const struct selection *selection = summary->selection;
	if (!(selection->flags & CPU_EVENTS))
		FP_TRY(summary_select_event(summary, CPU_EVENTS, &other));
	if (other.profile)
		selection = &other;
	else if (!is_only_measure(summary))
		return NULL;
	FP_AUTO(charged_selection_deinit) struct charged_selection charged = {0};
	if (can_charge_calls(selection))
		charged_selection_init(&charged, selection);
	FP_AUTO(hot_sites_deinit) struct hot_sites sites;
	hot_sites_find(charged.selection.profile ? &charged.selection : selection, NULL, &sites);
	const char *use = summary_keep(summary, cpu_use_sentence(selection));
	if (use)
		FP_PUSH(&summary->overview, use);
	if (!sites.weight) {
		FP_PUSH(&summary->overview, sites.idle_weight
										? "The CPUs were idle in every sample"
										: summary_text(summary, "There are no samples of %s", selection->event));
		return NULL;
	}
	conclude_on_sites(summary, &sites);
	if (selection->flags & CPU_EVENTS)
		conclude_on_odd_boards(summary, &sites);
	return NULL;
}
