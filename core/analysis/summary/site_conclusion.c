// Gathers a site's evidence, and chooses the command that shows most about it.
#include "analysis/summary/site_conclusion.h"

static void spread_over_fleet(struct summary *summary, struct conclusion *conclusion, const struct hot_sites *sites,
							  const struct hot_site *site, double least_share)
{
	const struct selection *selection = sites->selection;
	const struct event *events = selection->profile->events.items;
	FP_AUTO_FREE bool *has_event = selection_runs_with_event(selection);
	FP_AUTO(fleet_deinit) struct fleet fleet;
	fleet_init(&fleet, selection->profile, has_event, false);
	FP_EACH (recording, &fleet.recordings)
		recording->exposure = 0;
	FP_EACH (other, &sites->all)
		FP_EACH (index, &other->costs) {
			const struct cost *cost = &selection->costs.items[*index];
			struct recording *recording = fleet_recording(&fleet, events[cost->event].run);
			if (recording) {
				recording->exposure += (double)cost->weight;
				recording->amount += other == site ? (double)cost->weight : 0;
			}
		}
	conclusion_spread(summary, conclusion, &fleet, least_share);
}

static const char *command_for(struct summary *summary, const struct hot_sites *sites, const struct hot_site *site)
{
	const char *function = site->is_whole_kernel ? NULL : summary_function(summary, &site->frame);
	// A NULL ends the words early, which leaves out an event that is the default anyway.
	const char *event_option = text_equal(sites->selection->event, summary->selection->event) ? NULL : "--event";
	const char *event = sites->selection->event;
	if (site->is_whole_kernel)
		return suggested_command(summary, "tree", "--bottom-up", event_option, event);
	// An unnamed caller's cost is best told apart by the functions below it, which may have names.
	if (!site->frame.function && !site->parts.items->is_own && site->parts.items->callee)
		return suggested_command(summary, "tree", "--bottom-up", event_option, event);
	if (!site->frame.function && site->frame.module)
		return suggested_command(summary, "symbols", NULL);
	if (!function || *function == '-')
		return suggested_command(summary, "top", event_option, event);
	if (site->parts.items->is_own && site->frame.line)
		return suggested_command(summary, "annotate", function, event_option, event);
	return suggested_command(summary, "tree", "--function", function, event_option, event);
}

struct conclusion *summary_add_site(struct summary *summary, enum conclusion_kind kind, const char *headline,
									const struct hot_sites *sites, const struct hot_site *site, double least_share)
{
	struct conclusion *conclusion = summary_add(summary, kind, headline);
	struct site_evidence evidence = hot_site_evidence(sites, site);
	conclusion->site = site->is_whole_kernel ? (struct stack_frame){0} : site->frame;
	conclusion->stack = evidence.stack;
	// The stacks that were made of calls are not in the summary's profile, but that of the calling line is.
	size_t known_stacks = summary->selection->profile->stacks.count;
	while (conclusion->stack >= known_stacks)
		conclusion->stack = sites->selection->profile->stacks.items[conclusion->stack].parent;
	conclusion->path_share = evidence.path_share;
	conclusion->thread = evidence.thread;
	conclusion->share = (double)site->weight / (double)sites->weight;
	conclusion->event = fp_intern(&summary->strings, sites->selection->event);
	conclusion->next = command_for(summary, sites, site);
	spread_over_fleet(summary, conclusion, sites, site, least_share);
	return conclusion;
}

struct fp_error *summary_select_event(const struct summary *summary, unsigned flags, struct selection *selection)
{
	const struct selection *usual = summary->selection;
	struct filter filter = usual->filter;
	*selection = (struct selection){0};
	if (usual->flags & flags)
		return selection_make(usual->profile, &filter, selection);
	FP_EACH (event, &usual->profile->events)
		if (!usual->filter.event && usual->has_run[event->run] && (event->flags & flags) && event->has_totals) {
			filter.event = event->name;
			return selection_make(usual->profile, &filter, selection);
		}
	return NULL;
}
