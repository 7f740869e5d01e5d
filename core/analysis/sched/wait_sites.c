// Groups waits by their own frame.
#include "analysis/sched/wait_sites.h"

#include "analysis/frames/attribution.h"
#include "analysis/sched/thread_times.h"

struct grouping {
	const struct selection *selection;
	const struct attribution *attributions;
	wait_sites *sites;
	struct fp_map by_frame; // index + 1
};

static bool take_wait(void *context, const struct span *span)
{
	struct grouping *grouping = context;
	const struct profile *profile = grouping->selection->profile;
	const struct attribution *attribution = &grouping->attributions[stack_shown(profile, span->stack)];
	if (!span_is_wait(span) || (span->flags & SPAN_IS_OPEN) || !attribution->site_stack ||
		stack_is_dropped(profile, span->stack) || !grouping->selection->has_thread[span->thread] ||
		selected_part(grouping->selection, span) < 0)
		return true;
	struct stack_frame frame =
		stack_frame_at(profile, leaf_of(profile, attribution->site_stack), attribution->site_depth);
	const char *title = stack_frame_title(&frame) ? stack_frame_title(&frame) : frame.module;
	uint32_t *number = fp_map_at(&grouping->by_frame, (uintptr_t)title, frame.line);
	if (!*number) {
		FP_PUSH(grouping->sites, (struct wait_site){frame, attribution->callee});
		*number = (uint32_t)grouping->sites->count;
	}
	struct wait_site *site = &grouping->sites->items[*number - 1];
	FP_PUSH(&site->lengths, span_length(span));
	site->total += (uint64_t)span_length(span);
	if (span_length(span) >= site->worst) {
		site->worst = span_length(span);
		site->thread = span->thread;
	}
	return true;
}

static int compare_sites(const void *left, const void *right)
{
	const struct wait_site *a = left, *b = right;
	return a->worst - a->median != b->worst - b->median ? FP_COMPARE(b->worst - b->median, a->worst - a->median)
														: FP_COMPARE(b->total, a->total);
}

void wait_sites_find(const struct selection *selection, wait_sites *sites)
{
	const struct profile *profile = selection->profile;
	FP_AUTO_FREE struct attribution *attributions = attribute_stacks(profile);
	struct grouping grouping = {selection, attributions, sites};
	bool has_own_code = false;
	for (size_t id = 1; id < profile->stacks.count; id++)
		has_own_code |= attributions[id].site_stack != 0;
	if (has_own_code)
		read_spans(profile, SPANS_FORWARDS, take_wait, &grouping);
	FP_EACH (site, sites) {
		FP_SORT(&site->lengths, compare_times);
		site->median = percentile(site->lengths.items, site->lengths.count, 50);
	}
	FP_SORT(sites, compare_sites);
	fp_map_deinit(&grouping.by_frame);
}

void wait_sites_deinit(wait_sites *sites)
{
	FP_EACH (site, sites)
		FP_ARRAY_FREE(&site->lengths);
	FP_ARRAY_FREE(sites);
}
