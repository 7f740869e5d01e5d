// Concludes on what a watch saw growing, and names the recording that would find its cause.
#include "analysis/heap/gauge_words.h"
#include "analysis/summary/sources.h"

static bool is_same_resource(const struct gauges *gauges, const struct gauge *a, const struct gauge *b)
{
	const struct thread *threads = gauges->profile->threads.items;
	return a->name == b->name && threads[a->thread].process == threads[b->thread].process;
}

static void add_spread(struct summary *summary, struct conclusion *conclusion, const struct gauges *gauges,
					   const struct gauge *gauge)
{
	FP_AUTO_FREE bool *is_watched = fp_alloc(gauges->profile->runs.count, sizeof(bool));
	FP_AUTO(fleet_deinit) struct fleet fleet;
	FP_EACH (other, &gauges->all)
		is_watched[other->run] |= is_same_resource(gauges, gauge, other);
	fleet_init(&fleet, gauges->profile, is_watched, false);
	FP_EACH (other, &gauges->reported)
		if (is_same_resource(gauges, gauge, *other))
			fleet_recording(&fleet, (*other)->run)->amount += (*other)->trend.rate;
	conclusion_spread(summary, conclusion, &fleet, 0);
}

static bool is_named_in_other_run(const struct gauges *gauges, const struct gauge *const *gauge)
{
	for (const struct gauge *const *other = gauges->reported.items; other < gauge; other++)
		if ((*other)->run != (*gauge)->run && is_same_resource(gauges, *gauge, *other))
			return true;
	return false;
}

struct fp_error *conclude_on_gauges(struct summary *summary)
{
	FP_AUTO(gauges_deinit) struct gauges gauges;
	size_t count = 0;
	gauges_load(summary->selection, &gauges);
	if (gauges.all.count)
		FP_PUSH(&summary->overview, summary_keep(summary, gauges_overview(&gauges)));
	FP_EACH (gauge, &gauges.reported) {
		if (is_named_in_other_run(&gauges, gauge) || count++ >= MOST_OF_A_KIND)
			continue;
		struct conclusion *conclusion =
			summary_add(summary, CONCLUSION_GROWTH, summary_keep(summary, gauge_headline(&gauges, *gauge)));
		conclusion->thread = gauges.profile->threads.items[(*gauge)->thread].process;
		conclusion->run = (*gauge)->run;
		conclusion->next = suggested_command(summary, "heap", NULL);
		conclusion->next_recording = fp_intern(&summary->strings, gauge_next_recording(*gauge));
		add_spread(summary, conclusion, &gauges, *gauge);
	}
	return NULL;
}
