// Each power of two is divided into 16 buckets.
#include "analysis/sched/histogram.h"

#include <string.h>

#define BUCKET_BITS 4
#define BUCKETS (64 << BUCKET_BITS)
// From so many durations on, a table is worth its memory to spare the search.
#define LARGE 256

static uint32_t bucket_of(int64_t duration)
{
	unsigned shift = 63 - BUCKET_BITS - (unsigned)__builtin_clzll((uint64_t)duration | 1 << BUCKET_BITS);
	return (shift << BUCKET_BITS) + (uint32_t)(duration >> shift);
}

static size_t search_bucket(struct histogram *histogram, uint32_t number)
{
	size_t after = FP_UPPER_BOUND(&histogram->buckets, number, number);
	if (after && histogram->buckets.items[after - 1].number == number)
		return after;
	FP_PUSH(&histogram->buckets, (struct histogram_bucket){0});
	struct histogram_bucket *place = &histogram->buckets.items[after++];
	memmove(place + 1, place, (histogram->buckets.count - after) * sizeof(*place));
	*place = (struct histogram_bucket){number};
	return after;
}

void histogram_add(struct histogram *histogram, int64_t duration)
{
	uint32_t number = bucket_of(duration);
	if (histogram->count == LARGE)
		histogram->places = fp_alloc(BUCKETS, sizeof(*histogram->places));
	size_t place = histogram->places ? histogram->places[number] : 0;
	if (!place || histogram->buckets.items[place - 1].number != number) {
		place = search_bucket(histogram, number);
		if (histogram->places)
			histogram->places[number] = (uint16_t)place;
	}
	struct histogram_bucket *bucket = &histogram->buckets.items[place - 1];
	bucket->count++;
	bucket->sum += (double)duration;
	bucket->longest = FP_MAX(bucket->longest, duration);
	histogram->count++;
}

void histogram_deinit(struct histogram *histogram)
{
	FP_ARRAY_FREE(&histogram->buckets);
	free(histogram->places);
}

static const struct histogram_bucket *bucket_at_rank(const struct histogram *histogram, uint64_t rank)
{
	uint64_t longer = 0;
	for (size_t i = histogram->buckets.count; i--;)
		if ((longer += histogram->buckets.items[i].count) >= rank)
			return &histogram->buckets.items[i];
	return NULL;
}

int64_t histogram_at_rank(const struct histogram *histogram, uint64_t rank)
{
	const struct histogram_bucket *bucket = bucket_at_rank(histogram, rank);
	return bucket ? bucket->longest : 0;
}

int64_t histogram_median(const struct histogram *histogram)
{
	const struct histogram_bucket *bucket = bucket_at_rank(histogram, histogram->count / 2 + 1);
	return bucket ? (int64_t)(bucket->sum / bucket->count) : 0;
}
