// Judges a series by its floor: the level below which it never falls again. Churn and sawteeth leave the floor where it
// is, and a cache lifts it only until it is full. A leak lifts it to the end, at a pace that does not fade.
#include "analysis/heap/trend.h"

#include <math.h>

// A program may build up and free much in these shares of its run, as it starts and as it exits.
#define START_UP 0.125
#define SHUTDOWN 0.1
// The floor must rise by this many times the deepest fall.
#define RISE_PER_FALL 2
// Where the minima of windows stand in for the points, it must also rise by this share of the falls within a window,
// and by more if a window has so few points that its lowest may lie well above the floor.
#define RISE_PER_SWING(points_in_window) (0.25 + 4 / (points_in_window))
#define FEWEST_WINDOWS 8
#define MOST_WINDOWS 64
#define FEWEST_IN_WINDOW 4
#define FEWEST_STEPS 5
// Fewer steps than this count only if they add up to a share of the level, or if every point is one.
#define MANY_STEPS 10
#define LEAST_SHARE 0.1
// The steps must be spread over this share of the run, and no pause may take more of their time than an array's does
// that doubles.
#define LEAST_STRETCH 0.3
#define LONGEST_PAUSE 0.6
// A busy start-up may have most of a run's instructions, and next to none of its time.
#define LEAST_STRETCH_OF_WORK 0.05
// The pace in the last third of the steps' time, as a share of that in the first.
#define LEAST_PACE 0.6
// A pause of this share of the run, at its end, says nothing.
#define SHORT_PAUSE 0.05

// A part of a series.
struct points {
	const struct trend_point *items;
	size_t count;
};

static double time_at_share(struct points run, double share)
{
	return run.items[0].time + share * (run.items[run.count - 1].time - run.items[0].time);
}

static struct points points_from(struct points points, double time)
{
	while (points.count && points.items->time < time)
		points = (struct points){points.items + 1, points.count - 1};
	return points;
}

// Ends the series at the highest of its last points. Of a few points, the very last may be all that shows the exit.
static struct points without_shutdown(struct points run)
{
	size_t late = FP_MAX(points_from(run, time_at_share(run, 1 - SHUTDOWN)).count, 2), end = run.count - 1;
	for (size_t i = end; i-- > run.count - late;)
		if (run.items[i].value > run.items[end].value)
			end = i;
	return (struct points){run.items, end + 1};
}

static double deepest_fall(struct points points)
{
	double highest = -INFINITY, deepest = 0;
	FP_EACH (point, &points) {
		highest = fmax(highest, point->value);
		deepest = fmax(deepest, highest - point->value);
	}
	return deepest;
}

static int compare_reals(const void *a, const void *b)
{
	return FP_COMPARE(*(const double *)a, *(const double *)b);
}

// Keeps the lowest point of each window. Returns the median of the windows' deepest falls.
static double take_minima(struct points run, size_t windows, time_series *minima)
{
	double falls[MOST_WINDOWS];
	minima->count = 0;
	for (size_t i = 0; i < windows; i++) {
		size_t start = i * run.count / windows;
		struct points window = {run.items + start, (i + 1) * run.count / windows - start};
		struct trend_point lowest = window.items[0];
		FP_EACH (point, &window)
			lowest = point->value < lowest.value ? *point : lowest;
		FP_PUSH(minima, lowest);
		falls[i] = deepest_fall(window);
	}
	qsort(falls, windows, sizeof(*falls), compare_reals);
	return falls[windows / 2];
}

// Lists the points at which the floor reaches a new level.
static void find_steps(struct points points, time_series *steps)
{
	steps->count = 0;
	FP_EACH (point, &points) {
		while (steps->count && FP_LAST(steps)->value > point->value)
			steps->count--;
		if (!steps->count || FP_LAST(steps)->value < point->value)
			FP_PUSH(steps, *point);
	}
}

static double rise_of(struct points steps)
{
	return steps.count ? steps.items[steps.count - 1].value - steps.items[0].value : 0;
}

// Interpolates, so that growth in a few large steps has a pace too.
static double level_at_share(struct points steps, double share)
{
	double time = time_at_share(steps, share);
	const struct trend_point *next = steps.items + 1;
	while (next < steps.items + steps.count - 1 && next->time <= time)
		next++;
	const struct trend_point *before = next - 1;
	double part = next->time > before->time ? (time - before->time) / (next->time - before->time) : 1;
	return before->value + part * (next->value - before->value);
}

static double pause_before(struct points steps, size_t index)
{
	return steps.items[index].time - steps.items[index - 1].time;
}

static double longest_pause(struct points steps)
{
	double longest = 0;
	for (size_t i = 1; i < steps.count; i++)
		longest = fmax(longest, pause_before(steps, i));
	return longest;
}

// Returns how long after the last step the next one would be overdue. An array that doubles pauses twice as long each
// time.
static double time_until_overdue(struct points steps)
{
	double last = pause_before(steps, steps.count - 1);
	bool is_doubling = last >= 1.4 * pause_before(steps, steps.count - 2);
	return fmax(1.5 * longest_pause(steps), is_doubling ? 2.2 * last : 0);
}

// Returns the rate of the steps, or 0 if they are not steady to the end of `run`.
static double steady_rate(struct points run, struct points steps, double fall, double least_stretch)
{
	// The last steps may be the rising edge of a tooth.
	double top = steps.items[steps.count - 1].value;
	while (steps.count > 1 && steps.items[steps.count - 2].value >= top - fall)
		steps.count--;
	if (steps.count < FP_MIN(FEWEST_STEPS, run.count))
		return 0;
	const struct trend_point *first = steps.items, *last = first + steps.count - 1;
	double end = time_at_share(run, 1), duration = end - run.items[0].time;
	double rise = rise_of(steps), stretch = last->time - first->time;
	bool are_few = steps.count < FP_MIN(MANY_STEPS, points_from(run, first->time).count);
	if ((are_few && rise < LEAST_SHARE * last->value) || stretch < least_stretch * duration ||
		longest_pause(steps) > LONGEST_PAUSE * stretch)
		return 0;
	// The end of a floor is the least sure, since a later fall might have lowered it.
	double part = fall > 0 ? 0.75 : 1, rate = (level_at_share(steps, part) - first->value) / (part * stretch);
	bool is_fading =
		last->value - level_at_share(steps, 2. / 3) < LEAST_PACE * (level_at_share(steps, 1. / 3) - first->value);
	bool has_stopped = end - last->time > fmax(time_until_overdue(steps), SHORT_PAUSE * duration) + 1.5 * fall / rate;
	return is_fading || has_stopped ? 0 : rate;
}

// Looks at the run from `start` on. While falls hide the floor's rise, it takes the minima of ever longer windows.
static double rate_since(struct points run, double start, double least_stretch)
{
	FP_AUTO_FREE time_series minima = {0};
	FP_AUTO_FREE time_series floor = {0};
	struct points points = run;
	double least_rise = 0;
	for (size_t windows = MOST_WINDOWS;; windows /= 2) {
		find_steps(points, &floor);
		struct points steps = points_from((struct points){floor.items, floor.count}, start);
		double fall = deepest_fall(points_from(points, time_at_share(run, START_UP))), rise = rise_of(steps);
		if (steps.count && rise > RISE_PER_FALL * fall)
			return rise >= least_rise ? steady_rate(run, steps, fall, least_stretch) : 0;
		while (windows * FEWEST_IN_WINDOW > run.count)
			windows /= 2;
		if (windows < FEWEST_WINDOWS || fall <= 0)
			return 0;
		least_rise = take_minima(run, windows, &minima) * RISE_PER_SWING((double)run.count / (double)windows);
		points = (struct points){minima.items, minima.count};
	}
}

bool trend_find(const time_series *series, enum trend_axis axis, struct trend *trend)
{
	// The latest part comes first, since a warm-up may hide a leak in the whole, and would inflate its rate.
	static const double starts[] = {0.5, 0.25, 0};
	if (series->count < FEWEST_TREND_POINTS)
		return false;
	struct points run = without_shutdown((struct points){series->items, series->count});
	if (run.count < FEWEST_TREND_POINTS || time_at_share(run, 1) <= run.items[0].time)
		return false;
	for (size_t i = 0; i < FP_COUNT(starts); i++) {
		double rate =
			rate_since(run, time_at_share(run, starts[i]), axis == AXIS_WORK ? LEAST_STRETCH_OF_WORK : LEAST_STRETCH);
		if (rate > 0) {
			*trend = (struct trend){rate, run.items[0], run.items[run.count - 1]};
			return true;
		}
	}
	return false;
}
