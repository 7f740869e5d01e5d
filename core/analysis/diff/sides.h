// The two sides of a comparison.
#pragma once

#include <stdbool.h>
#include <stdint.h>

enum side { OLD, NEW, SIDES };

// Stands in place of an amount that a side cannot show. It is never to be printed as a number.
#define NOT_MEASURED UINT64_MAX

static inline bool both_measured(const uint64_t amounts[SIDES])
{
	return amounts[OLD] != NOT_MEASURED && amounts[NEW] != NOT_MEASURED;
}

static inline enum side other_side(enum side side)
{
	return side == OLD ? NEW : OLD;
}

static inline const char *side_name(enum side side)
{
	return side == OLD ? "old" : "new";
}
