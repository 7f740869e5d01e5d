// Welch's t-test, with the variance in two parts. Sampling noise is known from the samples themselves. Whatever spread
// the recordings show beyond it is only estimated, from few values, and so sets the degrees of freedom. With one
// recording a side, or recordings that agree as well as sampling allows, this is a z-test.
#include "analysis/diff/significance.h"

#include <math.h>

// From here on, Student's distribution is as good as normal.
#define MANY_DEGREES 1e5
#define MOST_TERMS 1000
#define TINY 1e-300

// The regularised incomplete beta function, by its continued fraction (DLMF 8.17.22) and Lentz's method. It converges
// quickly for x below (a + 1) / (a + b + 2).
static double incomplete_beta(double x, double a, double b)
{
	double fraction = 1, numerators = 1, denominators = 0;
	for (int index = 1; index < MOST_TERMS; index++) {
		double m = floor(index / 2.0);
		double term = (index % 2 ? -(a + m) * (a + b + m) : m * (b - m)) * x / ((a + index - 1) * (a + index));
		numerators = 1 + term / numerators;
		denominators = 1 + term * denominators;
		numerators = fabs(numerators) < TINY ? TINY : numerators;
		denominators = 1 / (fabs(denominators) < TINY ? TINY : denominators);
		fraction *= numerators * denominators;
		if (fabs(numerators * denominators - 1) < 1e-12)
			break;
	}
	return exp(a * log(x) + b * log1p(-x) + lgamma(a + b) - lgamma(a) - lgamma(b)) / (a * fraction);
}

double student_p_value(double t, double freedom)
{
	if (freedom > MANY_DEGREES)
		return erfc(fabs(t) / M_SQRT2);
	double x = freedom / (freedom + t * t), a = freedom / 2, b = 0.5;
	return x < (a + 1) / (a + b + 2) ? incomplete_beta(x, a, b) : 1 - incomplete_beta(1 - x, b, a);
}

double difference_p_value(const struct measurements sides[SIDES])
{
	double variance = 0, uncertainty = 0;
	for (enum side side = OLD; side < SIDES; side++) {
		const struct measurements *own = &sides[side], *other = &sides[other_side(side)];
		double excess = fmax(own->observed_variance - own->sampling_variance, 0);
		// A single recording on the other side is taken to vary as much as any one of these.
		if (other->count == 1)
			excess *= 1 + (double)own->count;
		variance += own->sampling_variance + excess;
		uncertainty += own->count > 1 ? excess * excess / (double)(own->count - 1) : 0;
	}
	// Exact counts that agree within each side have no variance. Scaling may leave a rounding error between equal sums.
	if (variance <= 0)
		return fabs(sides[NEW].sum - sides[OLD].sum) > 1e-12 * sides[OLD].sum ? 0 : 1;
	double freedom = uncertainty > 0 ? variance * variance / uncertainty : INFINITY;
	return student_p_value((sides[NEW].sum - sides[OLD].sum) / sqrt(variance), freedom);
}
