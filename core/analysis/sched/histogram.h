// The spread of any number of durations, in little memory. A zeroed one is empty.
#pragma once

#include <fieldprof/array.h>

#include <stdint.h>

struct histogram_bucket {
	uint32_t number, count;
	int64_t longest;
	double sum;
};

struct histogram {
	FP_ARRAY(struct histogram_bucket) buckets; // in rising order, and none is empty
	uint64_t count;
	int64_t short_below; // 0 until there are many durations
	unsigned short_skipped;
};

void histogram_add(struct histogram *histogram, int64_t duration);
void histogram_deinit(struct histogram *histogram);
// Returns the duration with this rank, where 1 is the longest, or 0 if there are fewer. It is at most 7% too long.
int64_t histogram_at_rank(const struct histogram *histogram, uint64_t rank);
// Returns about the median, or 0 if there is none.
int64_t histogram_median(const struct histogram *histogram);
