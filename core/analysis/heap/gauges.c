// Finds each gauge's trend, and chooses those that are worth a report.
#include "analysis/heap/gauges.h"

#include "index/read/gauge_rows.h"

#include <math.h>

// A process with fewer readings than this is judged only if it lived for a share of the watch.
#define MANY_READINGS 20
#define LEAST_LIFE 0.1

static double start_of(const struct gauge *gauge)
{
	return gauge->series.items[0].time;
}

static double end_of(const struct gauge *gauge)
{
	return FP_LAST(&gauge->series)->time;
}

static double length_of(const struct gauge *gauge)
{
	return end_of(gauge) - start_of(gauge);
}

static void load_series(const struct selection *selection, struct gauges *gauges, double *run_ends)
{
	FP_AUTO_FREE gauge_rows rows = {0};
	FP_AUTO_FREE reading_list readings = {0};
	read_gauges(gauges->profile, &gauges->strings, &rows);
	FP_EACH (row, &rows) {
		const struct fp_gauge *info = &row->gauge;
		struct gauge gauge = {row->run,         info->thread,         info->name,  info->whole,
							  info->limit_name, info->next_recording, info->limit, info->least_growth,
							  info->unit,       info->is_secondary};
		readings.count = 0;
		if (selection->has_run[row->run])
			read_readings(gauges->profile, row->id, &readings);
		FP_EACH (reading, &readings) {
			struct trend_point point = {(double)reading->time / 1e9, (double)reading->value};
			if (selection->filter.time && (reading->time < selection->from || reading->time > selection->until))
				continue;
			run_ends[row->run] = fmax(run_ends[row->run], point.time);
			if (selection->has_thread[info->thread])
				FP_PUSH(&gauge.series, point);
		}
		if (gauge.series.count)
			FP_PUSH(&gauges->all, gauge);
	}
}

static void find_trend(struct gauge *gauge, double run_end)
{
	bool is_long_lived = gauge->series.count >= MANY_READINGS || length_of(gauge) >= LEAST_LIFE * run_end;
	gauge->has_ended = end_of(gauge) < run_end;
	gauge->keeps_growing = gauge->series.count >= FEWEST_READINGS && is_long_lived &&
						   trend_find(&gauge->series, AXIS_CLOCK, &gauge->trend) &&
						   gauge->trend.rate * length_of(gauge) >= (double)gauge->least_growth;
}

// The gauges of one thread stand together.
static const struct gauge *leading_part(const struct gauges *gauges, const struct gauge *whole)
{
	const struct gauge *part = whole, *end = gauges->all.items + gauges->all.count;
	while (part > gauges->all.items && part[-1].thread == whole->thread && part[-1].run == whole->run)
		part--;
	for (; part < end && part->thread == whole->thread && part->run == whole->run; part++)
		if (part->whole_name == whole->name && part->keeps_growing && part->trend.rate > whole->trend.rate / 2)
			return part;
	return NULL;
}

static bool is_of_same_program(const struct gauges *gauges, const struct gauge *a, const struct gauge *b)
{
	const struct thread *threads = gauges->profile->threads.items;
	return a->run == b->run && a->name == b->name && a->whole_name == b->whole_name &&
		   threads[a->thread].process == threads[b->thread].process;
}

// A process is still warming up if it has lived for much less time than a steady one of the same name before it.
static bool is_warming_up(const struct gauges *gauges, const struct gauge *gauge)
{
	FP_EACH (other, &gauges->all)
		if (is_of_same_program(gauges, gauge, other) && !other->keeps_growing && end_of(other) < start_of(gauge) &&
			length_of(other) >= 2 * length_of(gauge))
			return true;
	return false;
}

static bool has_growing_successor(const struct gauges *gauges, const struct gauge *gauge)
{
	FP_EACH (other, &gauges->all)
		if (is_of_same_program(gauges, gauge, other) && other->keeps_growing && start_of(other) > end_of(gauge))
			return true;
	return false;
}

static size_t count_restarts(const struct gauges *gauges, const struct gauge *gauge)
{
	size_t count = 0;
	FP_EACH (other, &gauges->all)
		count += is_of_same_program(gauges, gauge, other) &&
				 (end_of(other) < start_of(gauge) || start_of(other) > end_of(gauge));
	return count;
}

// A secondary gauge is explained by another of its process, or of any process if it is the system's, unless it reaches
// its limit much sooner, or is the system's and grows much faster.
static bool is_explained(const struct gauges *gauges, const struct gauge *gauge)
{
	double bytes_rate = 0;
	FP_EACH (other, &gauges->all) {
		if (other->run != gauge->run || !other->keeps_growing || other->whole_name || other == gauge ||
			(other->is_secondary && (other > gauge || !gauge->thread)))
			continue;
		if (gauge->thread && other->thread == gauge->thread &&
			(other->unit == FP_UNIT_COUNT || gauge_seconds_to_limit(other) <= 4 * gauge_seconds_to_limit(gauge)))
			return true;
		bytes_rate += other->unit == FP_UNIT_BYTES ? other->trend.rate : 0;
	}
	return !gauge->thread && bytes_rate >= gauge->trend.rate / 2;
}

static int compare_urgency(const void *left, const void *right)
{
	const struct gauge *a = *(const struct gauge *const *)left, *b = *(const struct gauge *const *)right;
	int order = FP_COMPARE(gauge_seconds_to_limit(a), gauge_seconds_to_limit(b));
	return order ? order : FP_COMPARE(a, b);
}

void gauges_load(const struct selection *selection, struct gauges *gauges)
{
	FP_AUTO_FREE double *run_ends = fp_alloc(selection->profile->runs.count, sizeof(double));
	*gauges = (struct gauges){selection->profile};
	load_series(selection, gauges, run_ends);
	FP_EACH (gauge, &gauges->all)
		find_trend(gauge, run_ends[gauge->run]);
	FP_EACH (gauge, &gauges->all)
		gauge->keeps_growing = gauge->keeps_growing && !is_warming_up(gauges, gauge);
	FP_EACH (gauge, &gauges->all) {
		if (!gauge->keeps_growing || gauge->whole_name)
			continue;
		gauge->part = leading_part(gauges, gauge);
		gauge->restarts = count_restarts(gauges, gauge);
		gauge->is_reported =
			!has_growing_successor(gauges, gauge) && !(gauge->is_secondary && is_explained(gauges, gauge));
		if (gauge->is_reported)
			FP_PUSH(&gauges->reported, (const struct gauge *)gauge);
	}
	FP_SORT(&gauges->reported, compare_urgency);
}

void gauges_deinit(struct gauges *gauges)
{
	FP_EACH (gauge, &gauges->all)
		FP_ARRAY_FREE(&gauge->series);
	FP_ARRAY_FREE(&gauges->all);
	FP_ARRAY_FREE(&gauges->reported);
	fp_strings_deinit(&gauges->strings);
}

bool gauges_show_trends(const struct gauges *gauges)
{
	FP_EACH (gauge, &gauges->all)
		if (gauge->thread && gauge->series.count >= FEWEST_READINGS)
			return true;
	return false;
}

double gauge_seconds_to_limit(const struct gauge *gauge)
{
	if (!gauge->keeps_growing || !gauge->limit)
		return INFINITY;
	return fmax((double)gauge->limit - gauge->trend.last.value, 0) / gauge->trend.rate;
}

const char *gauge_next_recording(const struct gauge *gauge)
{
	return gauge->part && gauge->part->next_recording ? gauge->part->next_recording : gauge->next_recording;
}
