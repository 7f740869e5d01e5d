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

// Returns false, and leaves `trend` alone, unless the series keeps growing.
bool trend_find(const time_series *series, struct trend *trend);
