// Checks the test for growth on simulated series, whose shapes are known by construction.
#include "unit.h"

#include "analysis/heap/trend.h"

#include <math.h>

#define TRIALS 200

// Both `time` and `chance` are from 0 to 1. `chance` is fixed for a series.
typedef double shape(double time, double chance, uint64_t *seed);

#define SHAPE(name, value) \
	static double name(double time, double chance, uint64_t *seed) \
	{ \
		(void)time, (void)chance, (void)seed; \
		return floor(value); \
	}

static double uniform(uint64_t *seed)
{
	return (double)random_below(seed, 1000000) / 1e6;
}

static double teeth(double time, double count)
{
	return fmod(time * count, 1);
}

SHAPE(constant, 4e6)
SHAPE(churn, uniform(seed) < chance ? 640 : 0)
SHAPE(noise, 1e6 * (chance + uniform(seed)))
SHAPE(slow_sawtooth, 1e6 * teeth(time, 1.4 + 12 * chance))
SHAPE(fast_sawtooth, 1e6 * teeth(time, 1000 + 1000 * chance))
SHAPE(cache, 1e6 * fmin(time, 0.1 + 0.75 * chance))
SHAPE(noisy_cache, 1e6 * fmin(time, 0.1 + 0.6 * chance) + 3e4 * uniform(seed))
SHAPE(cache_of_random_keys, 1024 * floor(1000 * -expm1(-time * (3 + 10 * chance))))
SHAPE(one_step, time > chance ? 2e6 : 1e6)
SHAPE(late_burst, 1e6 * (fmin(time, 0.05) + 5 * fmax(time - 0.85 - 0.1 * chance, 0)))

SHAPE(leak, 1e9 * chance + 1e6 * time)
SHAPE(leak_in_steps, 1e5 * floor(10 * time + chance))
SHAPE(leak_after_warm_up, 1e8 * fmin(time, 0.45 * chance) + 1e6 * time)
SHAPE(late_leak, 1e6 * fmax(time - 0.6 * chance, 0))
SHAPE(leak_freed_at_exit, time > 0.99 - 0.05 * chance ? 0 : 1e6 * time)
SHAPE(leak_with_spike, 1e6 * time + (fabs(time - 0.2 - 0.6 * chance) < 0.01 ? 1e8 : 0))
SHAPE(leak_under_sawtooth, 1e6 * (time + 0.7 * teeth(time, 25 + 20 * chance)))
SHAPE(doubling_array, exp2(ceil(log2(1 + 1e6 * (1 + chance) * time))))

// Returns in how many trials the shape is taken to grow, and for those the mean rate.
static size_t count_growing(shape *value_at, size_t points, double *rate)
{
	uint64_t seed = 1;
	size_t count = 0;
	double sum = 0;
	for (int trial = 0; trial < TRIALS; trial++) {
		FP_AUTO_FREE time_series series = {0};
		struct trend trend;
		double chance = uniform(&seed);
		for (size_t i = 0; i < points; i++) {
			double time = ((double)i + uniform(&seed)) / (double)points;
			FP_PUSH(&series, (struct trend_point){time, value_at(time, chance, &seed)});
		}
		if (trend_find(&series, AXIS_CLOCK, &trend)) {
			count++;
			sum += trend.rate;
		}
	}
	*rate = count ? sum / (double)count : 0;
	return count;
}

static const size_t lengths[] = {60, 200, 1000};

TEST(what_stays_bounded_does_not_grow)
{
	static shape *const shapes[] = {constant, churn,       noise,    slow_sawtooth, fast_sawtooth,
									cache,    noisy_cache, one_step, late_burst,    cache_of_random_keys};
	double rate;
	for (size_t i = 0; i < FP_COUNT(shapes); i++)
		for (size_t length = 0; length < FP_COUNT(lengths); length++)
			assert_in_range(count_growing(shapes[i], lengths[length], &rate), 0, TRIALS / 50);
}

TEST(leaks_grow_at_their_rate)
{
	static shape *const shapes[] = {leak,      leak_in_steps,      leak_after_warm_up,
									late_leak, leak_freed_at_exit, leak_with_spike};
	double rate;
	for (size_t i = 0; i < FP_COUNT(shapes); i++)
		for (size_t length = 0; length < FP_COUNT(lengths); length++) {
			assert_int_equal(count_growing(shapes[i], lengths[length], &rate), TRIALS);
			assert_in_range((uint64_t)rate, 950000, 1050000);
		}
}

TEST(a_leak_shows_through_a_sawtooth_and_in_an_array_that_doubles)
{
	double rate;
	assert_in_range(count_growing(leak_under_sawtooth, 200, &rate), TRIALS * 95 / 100, TRIALS);
	assert_in_range((uint64_t)rate, 800000, 1200000);
	assert_in_range(count_growing(doubling_array, 200, &rate), TRIALS * 95 / 100, TRIALS);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(what_stays_bounded_does_not_grow),
		cmocka_unit_test(leaks_grow_at_their_rate),
		cmocka_unit_test(a_leak_shows_through_a_sawtooth_and_in_an_array_that_doubles),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
