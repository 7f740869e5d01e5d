// Each power of two is divided into 16 buckets.
#include "analysis/sched/histogram.h"

#include <string.h>

#define BUCKET_BITS 4
// The long durations are what matters. Once there are so many, the shorter seven eighths are only sampled, one in a
// prime number of them, which spares most visits to the buckets.
#define MANY 1024
#define SHORT_STRIDE 17

static uint32_t bucket_of(int64_t duration)
{
	unsigned shift = 63 - BUCKET_BITS - (unsigned)__builtin_clzll((uint64_t)duration | 1 << BUCKET_BITS);
	return (shift << BUCKET_BITS) + (uint32_t)(duration >> shift);
}

static struct histogram_bucket *find_bucket(struct histogram *histogram, uint32_t number)
{
	size_t after = FP_UPPER_BOUND(&histogram->buckets, number, number);
	if (after && histogram->buckets.items[after - 1].number == number)
		return &histogram->buckets.items[after - 1];
	FP_PUSH(&histogram->buckets, (struct histogram_bucket){0});
	struct histogram_bucket *place = &histogram->buckets.items[after];
	memmove(place + 1, place, (histogram->buckets.count - after - 1) * sizeof(*place));
	*place = (struct histogram_bucket){number};
	return place;
}

void histogram_add(struct histogram *histogram, int64_t duration)
{
	if (++histogram->count % MANY == 0)
		histogram->short_below = histogram_at_rank(histogram, histogram->count / 8) + 1;
	uint32_t weight = duration < histogram->short_below ? SHORT_STRIDE : 1;
	if (weight > 1 && ++histogram->short_skipped % SHORT_STRIDE)
		return;
	struct histogram_bucket *bucket = find_bucket(histogram, bucket_of(duration));
	bucket->count += weight;
	bucket->sum += (double)duration * weight;
	bucket->longest = FP_MAX(bucket->longest, duration);
}

void histogram_deinit(struct histogram *histogram)
{
	FP_ARRAY_FREE(&histogram->buckets);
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
