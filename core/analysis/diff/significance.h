// Whether a difference between two sums of samples is more than chance. docs/comparing.md states the test.
#pragma once

#include "analysis/diff/sides.h"

#include <stddef.h>

// What is known of one cost on one side, in the scaled weights that are compared.
struct measurements {
	size_t count;             // of recordings
	double sum;               // over all of them
	double sampling_variance; // of the sum
	double observed_variance; // of the sum, as the spread between the recordings shows it; 0 for a single one
};

// The two-sided p-value for the difference of the sums.
double difference_p_value(const struct measurements sides[SIDES]);
// The probability that Student's t with that many degrees of freedom is farther from 0 than `t`.
double student_p_value(double t, double freedom);
