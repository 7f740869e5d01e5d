// Lists timed samples by context, and loads markers.
#include "analysis/cost/timeline.h"

struct placing {
	const struct profile *profile;
	struct fp_map node_by_stack;
	uint32_t *context_of_node;
	timed_sample_list *samples;
};

static void add_timed_sample(void *context, const struct cost *sample, int64_t time)
{
	struct placing *placing = context;
	const struct run *run = &placing->profile->runs.items[placing->profile->events.items[sample->event].run];
	uint32_t node = fp_map_get(&placing->node_by_stack, fp_pair(sample->thread, sample->stack), sample->event);
	if (node)
		FP_PUSH(placing->samples,
				(struct timed_sample){(int64_t)((uint64_t)time - (uint64_t)run->first_time), sample->weight,
									  placing->context_of_node[node], node, sample->cpu});
}

static int compare_timed_samples(const void *left, const void *right)
{
	const struct timed_sample *a = left, *b = right;
	if (a->context != b->context)
		return FP_COMPARE(a->context, b->context);
	return a->time != b->time ? FP_COMPARE(a->time, b->time) : FP_COMPARE(a->node, b->node);
}

struct fp_error *timeline_samples(const struct selection *selection, const struct calltree *tree,
								  timed_sample_list *samples)
{
	FP_AUTO_FREE uint32_t *context_of_node = fp_alloc(tree->nodes.count, sizeof(uint32_t));
	struct placing placing = {selection->profile, {0}, context_of_node, samples};
	for (uint32_t node = 1; node < tree->nodes.count; node++)
		context_of_node[node] = tree->nodes.items[node].parent ? context_of_node[tree->nodes.items[node].parent] : node;
	FP_EACH (cost, &selection->costs)
		*fp_map_at(&placing.node_by_stack, fp_pair(cost->thread, cost->stack), cost->event) =
			tree->node_of_cost[cost - selection->costs.items];
	struct fp_error *error = selection_each_sample(selection, add_timed_sample, &placing);
	fp_map_deinit(&placing.node_by_stack);
	FP_SORT(samples, compare_timed_samples);
	return error;
}

bool timeline_is_whole(const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	FP_EACH (cost, &selection->costs)
		if (!profile->runs.items[profile->events.items[cost->event].run].has_times)
			return false;
	return true;
}

void timeline_of_sums(const struct calltree *tree, timed_sample_list *samples)
{
	uint32_t context = 0;
	for (struct tree_walk walk = {.tree = tree}; tree_walk_next(&walk);) {
		context = walk.depth == 1 ? walk.node : context;
		if (!walk.is_leaving && tree->nodes.items[walk.node].self)
			FP_PUSH(samples, (struct timed_sample){0, tree->nodes.items[walk.node].self, context, walk.node, -1});
	}
}

size_t end_of_context(const timed_sample_list *samples, size_t first)
{
	size_t end = first;
	while (end < samples->count && samples->items[end].context == samples->items[first].context)
		end++;
	return end;
}

void markers_load(const struct selection *selection, struct markers *markers)
{
	FP_AUTO_FREE marker_list stored = {0};
	read_markers(selection->profile, &markers->strings, &stored);
	FP_EACH (marker, &stored) {
		const struct run *run = &selection->profile->runs.items[marker->run];
		int64_t start = marker->time - (run->has_times ? run->first_time : 0), end = start + marker->duration;
		bool is_in_range = !selection->filter.time || (start < selection->until && end >= selection->from);
		// A program that the profiler attached to has annotations from long before the first sample.
		marker->time = FP_MAX(start, 0);
		marker->duration = end - marker->time;
		if (selection->has_run[marker->run] && selection->has_thread[marker->thread] && is_in_range && end >= 0)
			FP_PUSH(&markers->all, *marker);
	}
}

void markers_deinit(struct markers *markers)
{
	FP_ARRAY_FREE(&markers->all);
	fp_strings_deinit(&markers->strings);
}
