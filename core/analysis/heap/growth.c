// Follows each site's live bytes through the detailed snapshots, and asks for its trend.
#include "analysis/heap/growth.h"

#include "analysis/heap/sites.h"
#include "base/format.h"

#include <math.h>

#define MILLISECONDS_PER_HOUR 3.6e6

// What one stack holds in one snapshot.
struct holding {
	uint32_t site, stack, moment;
	uint64_t bytes;
};

// A part of the sorted holdings.
struct holdings {
	const struct holding *items;
	size_t count;
};

static int compare_holdings(const void *left, const void *right)
{
	const struct holding *a = left, *b = right;
	return a->site != b->site ? FP_COMPARE(a->site, b->site) : FP_COMPARE(a->stack, b->stack);
}

// Takes the holdings of the first site, or of the first stack, off `rest`.
static struct holdings take_group(struct holdings *rest, bool by_stack)
{
	struct holdings group = {rest->items, 0};
	while (group.count < rest->count && group.items[group.count].site == group.items->site &&
		   (!by_stack || group.items[group.count].stack == group.items->stack))
		group.count++;
	*rest = (struct holdings){rest->items + group.count, rest->count - group.count};
	return group;
}

// `series` has the times already.
static void fill_series(time_series *series, struct holdings holdings)
{
	FP_EACH (point, series)
		point->value = 0;
	FP_EACH (holding, &holdings)
		series->items[holding->moment].value += (double)holding->bytes;
}

// One path replaces what another allocated, as in a cache that was loaded at the start, if the rest of the site keeps
// shrinking. Backwards in time, that is growth.
static bool replaces_others(const time_series *of_site, const time_series *of_stack)
{
	FP_AUTO_FREE time_series backwards = {0};
	for (size_t i = of_site->count; i--;)
		FP_PUSH(&backwards,
				(struct trend_point){-of_site->items[i].time, of_site->items[i].value - of_stack->items[i].value});
	return trend_find(&backwards, AXIS_CLOCK, &(struct trend){0});
}

static double gain_of(struct holdings holdings, const time_series *series, const struct trend *trend)
{
	double gain = 0;
	FP_EACH (holding, &holdings) {
		const struct trend_point *point = &series->items[holding->moment];
		gain += point->time == trend->last.time ? (double)holding->bytes
				: holding->moment               ? 0
												: -(double)holding->bytes;
	}
	return gain;
}

// A site may serve several callers, so that one's sawtooth hides another's leak. Each stack is therefore tried too.
static bool find_site_trend(struct holdings holdings, time_series *of_site, time_series *of_stack,
							struct growing_site *found)
{
	enum trend_axis axis =
		text_equal(found->time_unit, "i") || text_equal(found->time_unit, "B") ? AXIS_WORK : AXIS_CLOCK;
	fill_series(of_site, holdings);
	bool grows_as_whole = trend_find(of_site, axis, &found->trend);
	double best_rate = 0, best_gain = -INFINITY;
	for (struct holdings rest = holdings; rest.count;) {
		struct holdings path = take_group(&rest, true);
		struct trend trend = {0};
		if (path.count >= FEWEST_TREND_POINTS - 1 && path.count < holdings.count) {
			fill_series(of_stack, path);
			if (trend_find(of_stack, axis, &trend) && !grows_as_whole && replaces_others(of_site, of_stack))
				trend.rate = 0;
		}
		double gain = grows_as_whole ? gain_of(path, of_site, &found->trend) : 0;
		if (trend.rate > best_rate || (best_rate <= 0 && gain > best_gain)) {
			best_rate = trend.rate;
			best_gain = gain;
			found->stack = path.items->stack;
		}
		if (!grows_as_whole && trend.rate > 0)
			found->trend = (struct trend){found->trend.rate + trend.rate,
										  {trend.first.time, found->trend.first.value + trend.first.value},
										  {trend.last.time, found->trend.last.value + trend.last.value}};
	}
	if (found->trend.rate <= 0)
		return false;
	double whole_gain = found->trend.last.value - found->trend.first.value;
	found->path_share = fmin(best_rate > 0 ? best_rate / found->trend.rate : best_gain / fmax(whole_gain, 1), 1);
	return true;
}

static int compare_rates(const void *left, const void *right)
{
	const struct growing_site *a = left, *b = right;
	int order = FP_COMPARE(isnan(bytes_per_hour(a)) != 0, isnan(bytes_per_hour(b)) != 0);
	order = order ? order : FP_COMPARE(b->trend.rate, a->trend.rate);
	return order ? order : FP_COMPARE(fp_pair(a->run, a->stack), fp_pair(b->run, b->stack));
}

static void add_growth_of_run(struct heap_growth *growth, const struct heap *heap)
{
	FP_AUTO(heap_sites_deinit) struct heap_sites sites = {heap->profile};
	FP_AUTO_ARRAY(struct holding) all = {0};
	FP_AUTO_FREE time_series of_site = {0};
	FP_AUTO_FREE time_series of_stack = {0};
	FP_EACH (snapshot, &heap->snapshots) {
		// An empty heap needs no tree.
		if ((!snapshot->is_detailed && snapshot->heap) ||
			(of_site.count && (double)snapshot->time < FP_LAST(&of_site)->time))
			continue;
		FP_EACH (allocation, &snapshot->allocations)
			if (!stack_is_dropped(heap->profile, allocation->stack))
				FP_PUSH(&all, (struct holding){heap_site_of(&sites, allocation->stack), allocation->stack,
											   (uint32_t)of_site.count, allocation->bytes});
		FP_PUSH(&of_site, (struct trend_point){(double)snapshot->time});
		FP_PUSH(&of_stack, *FP_LAST(&of_site));
	}
	if (of_site.count < FEWEST_TREND_POINTS || !all.count || FP_LAST(&of_site)->time <= of_site.items->time)
		return;
	FP_PUSH(&growth->judged_runs, heap->run);
	FP_SORT(&all, compare_holdings);
	for (struct holdings rest = {all.items, all.count}; rest.count;) {
		struct holdings holdings = take_group(&rest, false);
		struct growing_site found = {sites.frames.items[holdings.items->site], heap->run, heap->time_unit};
		if (holdings.count >= FEWEST_TREND_POINTS - 1 && find_site_trend(holdings, &of_site, &of_stack, &found))
			FP_PUSH(&growth->sites, found);
	}
}

void heap_growth_of_runs(struct heap_growth *growth, const struct profile *profile, const heap_runs *runs)
{
	FP_EACH (run, runs) {
		FP_AUTO(heap_deinit) struct heap heap = {0};
		heap_load(profile, run->run, &heap);
		add_growth_of_run(growth, &heap);
	}
	FP_SORT(&growth->sites, compare_rates);
}

void heap_growth_deinit(struct heap_growth *growth)
{
	FP_ARRAY_FREE(&growth->sites);
	FP_ARRAY_FREE(&growth->judged_runs);
}

double bytes_per_hour(const struct growing_site *site)
{
	return text_equal(site->time_unit, "ms") ? site->trend.rate * MILLISECONDS_PER_HOUR : NAN;
}

char *growth_rate_text(const struct growing_site *site)
{
	static const struct {
		const char *unit, *words;
		double count;
	} scales[] = {
		{"ms", "an hour", MILLISECONDS_PER_HOUR},
		{"i", "per billion instructions", 1e9},
		{"B", "per GiB allocated and freed", 1 << 30},
		{"dumps", "per dump", 1},
	};
	for (size_t i = 0; i < FP_COUNT(scales); i++)
		if (text_equal(site->time_unit, scales[i].unit))
			return fp_format("%s %s", format_estimate(site->trend.rate * scales[i].count, FP_UNIT_BYTES).text,
							 scales[i].words);
	return fp_format("%s per unit of time", format_estimate(site->trend.rate, FP_UNIT_BYTES).text);
}
