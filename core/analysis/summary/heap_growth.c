// Concludes on the allocation sites that keep growing, in all heap profiles.
#include "analysis/heap/growth.h"
#include "analysis/summary/sources.h"
#include "base/format.h"

// Lines move between releases, so a fleet's sites are matched by function.
static bool is_same_site(const struct stack_frame *a, const struct stack_frame *b)
{
	if (a->function || b->function)
		return text_equal(a->function, b->function);
	return a->module_id == b->module_id && a->address == b->address;
}

static void add_spread(struct summary *summary, struct conclusion *conclusion, const struct heap_growth *growth)
{
	const struct profile *profile = summary->selection->profile;
	FP_AUTO_FREE bool *is_judged = fp_alloc(profile->runs.count, sizeof(bool));
	FP_AUTO(fleet_deinit) struct fleet fleet;
	FP_EACH (run, &growth->judged_runs)
		is_judged[*run] = true;
	fleet_init(&fleet, profile, is_judged, false);
	FP_EACH (site, &growth->sites)
		if (is_same_site(&site->site, &conclusion->site))
			fleet_recording(&fleet, site->run)->amount += site->trend.rate;
	conclusion_spread(summary, conclusion, &fleet, 0);
}

static bool is_named_in_other_run(const struct summary *summary, const struct growing_site *site)
{
	FP_EACH (conclusion, &summary->conclusions)
		if (conclusion->kind == CONCLUSION_GROWTH && conclusion->run != site->run &&
			is_same_site(&conclusion->site, &site->site))
			return true;
	return false;
}

static void conclude_on_site(struct summary *summary, const struct heap_growth *growth, const struct growing_site *site)
{
	const struct trend *trend = &site->trend;
	const char *span =
		summary_keep(summary, heap_time_text(site->time_unit, (uint64_t)(trend->last.time - trend->first.time)));
	struct conclusion *conclusion =
		summary_add(summary, CONCLUSION_GROWTH,
					summary_text(summary, "The memory allocated in %s keeps growing, by %s: from %s to %s in %s",
								 summary_place(summary, &site->site), summary_keep(summary, growth_rate_text(site)),
								 format_estimate(trend->first.value, FP_UNIT_BYTES).text,
								 format_estimate(trend->last.value, FP_UNIT_BYTES).text, span));
	conclusion->site = site->site;
	conclusion->stack = stack_shown(summary->selection->profile, site->stack);
	conclusion->path_share = site->path_share;
	conclusion->run = site->run;
	conclusion->next = suggested_command(summary, "heap", "--growth");
	add_spread(summary, conclusion, growth);
}

struct fp_error *conclude_on_heap_growth(struct summary *summary)
{
	FP_AUTO(heap_growth_deinit) struct heap_growth growth = {0};
	size_t count = 0;
	heap_growth_of_runs(&growth, summary->selection->profile, summary->heaps);
	FP_EACH (site, &growth.sites)
		if (count < MOST_OF_A_KIND && !is_named_in_other_run(summary, site)) {
			conclude_on_site(summary, &growth, site);
			count++;
		}
	if (growth.judged_runs.count && !growth.sites.count)
		FP_PUSH(&summary->overview, (const char *)"No allocation site keeps growing");
	return NULL;
}
