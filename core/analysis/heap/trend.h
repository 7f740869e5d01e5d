// Tells an amount that keeps growing from one that is constant, levels off, or rises and falls.
#pragma once

#include <fieldprof/array.h>

#include <stdbool.h>

// Fewer points than this show no trend.
#define FEWEST_TREND_POINTS 4

struct trend_point {
	double time, value;
};

// The points are in order of time.
typedef FP_ARRAY(struct trend_point) time_series;

struct trend {
	double rate;                    // per unit of time, as of late
	struct trend_point first, last; // of the series, without what a program frees as it exits
};

// What the times of a series count. Work is instructions run or bytes allocated.
enum trend_axis { AXIS_CLOCK, AXIS_WORK };

// Returns false, and leaves `trend` alone, unless the series keeps growing.
bool trend_find(const time_series *series, enum trend_axis axis, struct trend *trend);
