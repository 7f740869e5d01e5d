// Outliers are found by the modified z-score of the logarithm of each amount. It rests on the median and the median
// absolute deviation, which an outlier cannot drag along as it would the mean and the standard deviation.
#include "analysis/diff/fleet.h"

#include <math.h>

// Of two recordings that differ, nothing tells which is the odd one.
#define FEWEST_FOR_OUTLIERS 3
#define OUTLIER_SCORE 3.5
// This turns the median absolute deviation of normal data into its standard deviation.
#define DEVIATION_PER_MAD 1.4826
// However closely the rest agree, an outlier is at least this many times larger or smaller than the median.
#define LEAST_OUTLIER_RATIO 1.5

void fleet_init(struct fleet *fleet, const struct profile *profile, const bool *is_chosen, bool by_run)
{
	FP_AUTO(fp_map_deinit) struct fp_map numbers = {0};
	*fleet = (struct fleet){profile, .number_of_run = fp_alloc(profile->runs.count, sizeof(uint32_t))};
	for (uint32_t run = 1; run < profile->runs.count; run++) {
		if (!is_chosen[run])
			continue;
		uint32_t *number = fp_map_at(&numbers, by_run ? run : profile->runs.items[run].bundle_id, 0);
		if (!*number) {
			FP_PUSH(&fleet->recordings, (struct recording){.run = run, .exposure = 1});
			*number = (uint32_t)fleet->recordings.count;
		}
		fleet->number_of_run[run] = *number;
	}
}

void fleet_deinit(struct fleet *fleet)
{
	FP_ARRAY_FREE(&fleet->recordings);
	free(FP_MOVE(fleet->number_of_run));
}

struct recording *fleet_recording(const struct fleet *fleet, uint32_t run)
{
	return fleet->number_of_run[run] ? &fleet->recordings.items[fleet->number_of_run[run] - 1] : NULL;
}

bool fleet_counts(const struct fleet *fleet, uint32_t run)
{
	const struct recording *recording = fleet_recording(fleet, run);
	return recording && !recording->is_left_out;
}

static int compare_doubles(const void *a, const void *b)
{
	return FP_COMPARE(*(const double *)a, *(const double *)b);
}

// Sorts the values.
static double median_of(double *values, size_t count)
{
	qsort(values, count, sizeof(*values), compare_doubles);
	return (values[(count - 1) / 2] + values[count / 2]) / 2;
}

static double distance_from_median(const struct fleet *fleet, const struct recording *recording)
{
	return recording->amount > 0 ? fabs(log(recording->amount / recording->exposure / fleet->median)) : INFINITY;
}

void fleet_find_outliers(struct fleet *fleet)
{
	FP_AUTO_ARRAY(double) values = {0};
	FP_EACH (recording, &fleet->recordings)
		if (!recording->is_left_out)
			FP_PUSH(&values, recording->amount / recording->exposure);
	if (values.count < FEWEST_FOR_OUTLIERS)
		return;
	fleet->median = median_of(values.items, values.count);
	if (fleet->median <= 0)
		return;
	values.count = 0;
	FP_EACH (recording, &fleet->recordings)
		if (!recording->is_left_out)
			FP_PUSH(&values, distance_from_median(fleet, recording));
	double deviation = DEVIATION_PER_MAD * median_of(values.items, values.count);
	double farthest = fmax(OUTLIER_SCORE * deviation, log(LEAST_OUTLIER_RATIO));
	FP_EACH (recording, &fleet->recordings)
		if (!recording->is_left_out && distance_from_median(fleet, recording) > farthest)
			recording->is_outlier = recording->is_left_out = true;
}

size_t fleet_size(const struct fleet *fleet)
{
	size_t count = 0;
	FP_EACH (recording, &fleet->recordings)
		count += !recording->is_left_out;
	return count;
}

double fleet_exposure(const struct fleet *fleet)
{
	double sum = 0;
	FP_EACH (recording, &fleet->recordings)
		sum += recording->is_left_out ? 0 : recording->exposure;
	return sum;
}

char *recording_name(const struct fleet *fleet, const struct recording *recording)
{
	const struct run *run = &fleet->profile->runs.items[recording->run];
	const char *file = run->is_from_bundle || !run->source ? run->bundle : run->source;
	file = file ? base_name(file) : "unknown file";
	return run->board ? fp_format("%s (%s)", run->board, file) : fp_strdup(file);
}
