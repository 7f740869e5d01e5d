// Checks the significance test against printed tables of Student's distribution, and against simulated fleets.
#include "unit.h"

#include "analysis/diff/significance.h"

#include <math.h>

TEST(critical_values_match_the_tables)
{
	// Each row has the degrees of freedom, t, and the two-sided probability.
	static const double rows[][3] = {
		{1, 12.706, 0.05}, {1, 1, 0.5},        {2, 9.925, 0.01},     {4, 8.610, 0.001},       {10, 2.228, 0.05},
		{30, 0.683, 0.5},  {120, 2.617, 0.01}, {50000, 1.960, 0.05}, {INFINITY, 2.576, 0.01}, {5, 0, 1}};
	for (size_t i = 0; i < sizeof(rows) / sizeof(*rows); i++)
		assert_true(fabs(student_p_value(rows[i][1], rows[i][0]) / rows[i][2] - 1) < 0.002);
}

static double normal(uint64_t *seed)
{
	double sum = 0;
	for (int i = 0; i < 12; i++)
		sum += (double)random_below(seed, 1000000) / 1e6;
	return sum - 6;
}

// Simulates boards whose counts of samples differ by 20% of the mean, besides sampling noise.
static struct measurements simulate(uint64_t *seed, size_t count, double mean)
{
	double sum = 0, squares = 0, n = (double)count;
	for (size_t i = 0; i < count; i++) {
		double samples = mean * (1 + 0.2 * normal(seed)) + sqrt(mean) * normal(seed);
		sum += samples;
		squares += samples * samples;
	}
	return (struct measurements){count, sum, sum, (squares - sum * sum / n) * n / (n - 1)};
}

TEST(the_spread_between_boards_sets_the_rate_of_false_alarms)
{
	uint64_t seed = 1;
	size_t false_alarms = 0, found = 0;
	for (int trial = 0; trial < 5000; trial++) {
		struct measurements old = simulate(&seed, 8, 5000);
		false_alarms += difference_p_value((struct measurements[]){old, simulate(&seed, 8, 5000)}) < 0.01;
		found += difference_p_value((struct measurements[]){old, simulate(&seed, 8, 10000)}) < 0.01;
	}
	assert_in_range(false_alarms, 25, 75);
	assert_in_range(found, 4800, 5000);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(critical_values_match_the_tables),
		cmocka_unit_test(the_spread_between_boards_sets_the_rate_of_false_alarms),
	};
	return cmocka_run_group_tests(tests, NULL, NULL);
}
