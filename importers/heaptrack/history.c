// Keeps a bounded number of snapshots, spread over a run whose length is not known in advance: whenever there are too
// many, half are dropped and the interval doubles. Each is taken at a random moment of its interval, because evenly
// spaced ones can make a fast sawtooth look like a slow rise.
#include "heaptrack/history.h"

#define FIRST_INTERVAL 10
#define MOST_MOMENTS 256
// A heap with many stacks gets fewer snapshots, so that the index stays small.
#define MOST_ALLOCATIONS 600000
#define FEWEST_MOMENTS 64
// A gap between time stamps that is this many times the one before shows that the process was stopped.
#define STOPPED_GAP 20

// The sequence is fixed, so that a file always gives the same snapshots.
static uint64_t next_random(struct history *history)
{
	history->random = history->random * 6364136223846793005U + 1442695040888963407U;
	return history->random >> 16;
}

static struct moment moment_of(const struct history *history, bool is_peak)
{
	struct moment moment = {is_peak ? history->peak_time : history->time,
							is_peak ? history->peak_bytes : history->bytes};
	FP_EACH (site, &history->sites) {
		uint64_t bytes = is_peak ? site->at_peak.bytes : site->live.bytes;
		if (bytes)
			FP_PUSH(&moment.allocations, (struct fp_allocation){(fp_stack)(site - history->sites.items), bytes});
	}
	return moment;
}

static bool has_too_many_moments(const struct history *history)
{
	size_t allocations = 0;
	FP_EACH (moment, &history->moments)
		allocations += moment->allocations.count;
	return history->moments.count >= (allocations > MOST_ALLOCATIONS ? FEWEST_MOMENTS : MOST_MOMENTS);
}

static void double_interval(struct history *history)
{
	size_t kept = 0;
	history->interval *= 2;
	FP_EACH (moment, &history->moments) {
		struct moment *last = kept ? &history->moments.items[kept - 1] : NULL;
		if (!last || last->time / history->interval != moment->time / history->interval) {
			history->moments.items[kept++] = *moment;
		} else if (next_random(history) >> 47) {
			FP_ARRAY_FREE(&last->allocations);
			*last = *moment;
		} else {
			FP_ARRAY_FREE(&moment->allocations);
		}
	}
	history->moments.count = kept;
}

void history_set_time(struct history *history, uint64_t time)
{
	history->earlier_times[1] = history->earlier_times[0];
	history->earlier_times[0] = history->time;
	history->time = FP_MAX(history->time, FP_MIN(time, INT64_MAX / 4));
	history->peak_time = history->is_peak_new ? history->time : history->peak_time;
	history->is_peak_new = false;
	if (history->time < history->next_time)
		return;
	FP_PUSH(&history->moments, moment_of(history, false));
	history->interval = FP_MAX(history->interval, FIRST_INTERVAL);
	while (has_too_many_moments(history))
		double_interval(history);
	uint64_t start = (history->time / history->interval + 1) * history->interval;
	history->next_time = start + next_random(history) % (history->interval / FIRST_INTERVAL) * FIRST_INTERVAL;
}

// GDB stops the process for seconds to detach heaptrack from it, which would look like a heap that has levelled off.
static void drop_final_stop(struct history *history)
{
	uint64_t before = history->earlier_times[0], usual_gap = FP_MAX(before - history->earlier_times[1], FIRST_INTERVAL);
	if (!before || (history->time - before) / STOPPED_GAP < usual_gap)
		return;
	history->time = before;
	history->peak_time = FP_MIN(history->peak_time, before);
	FP_EACH (moment, &history->moments)
		moment->time = FP_MIN(moment->time, before);
}

static void report_snapshots(struct history *history, struct fp_sink *sink, fp_thread thread)
{
	size_t peak = history->moments.count;
	while (!history->is_peak_new && peak && history->moments.items[peak - 1].time >= history->peak_time)
		peak--;
	FP_PUSH(&history->moments, moment_of(history, false));
	FP_RESIZE(&history->moments, history->moments.count + 1);
	struct moment *moments = history->moments.items;
	memmove(moments + peak + 1, moments + peak, (history->moments.count - peak - 1) * sizeof(*moments));
	moments[peak] = moment_of(history, true);
	for (uint32_t number = 0; number < history->moments.count; number++) {
		struct moment *moment = &moments[number];
		FP_EACH (allocation, &moment->allocations)
			allocation->stack = history->sites.items[allocation->stack].stack;
		fp_add_snapshot(sink, FP_INFO(fp_snapshot, .thread = thread, .number = number, .time = moment->time,
									  .heap = moment->bytes, .is_peak = number == peak, .is_detailed = true,
									  .allocations = moment->allocations.items,
									  .allocation_count = moment->allocations.count));
		FP_ARRAY_FREE(&moment->allocations);
	}
}

void history_report(struct history *history, struct fp_sink *sink, fp_thread thread)
{
	static const struct {
		const char *name;
		enum fp_unit unit;
		unsigned flags;
	} kinds[] = {
		{"peak", FP_UNIT_BYTES, FP_EVENT_DERIVED},
		{"leaked", FP_UNIT_BYTES, FP_EVENT_DERIVED},
		{"allocations", FP_UNIT_COUNT},
		{"temporary", FP_UNIT_COUNT},
		{"allocated", FP_UNIT_BYTES},
	};
	fp_event events[FP_COUNT(kinds)];
	for (size_t i = 0; i < FP_COUNT(kinds); i++) {
		events[i] = fp_add_event(sink, kinds[i].name, kinds[i].unit);
		fp_set_event_flags(sink, events[i], FP_EVENT_EXACT | kinds[i].flags);
	}
	for (uint32_t index = 0; index < history->sites.count; index++) {
		const struct site *site = site_to_change(history, index);
		const struct usage costs[FP_COUNT(kinds)] = {
			site->at_peak,
			site->live,
			{site->allocations, site->allocations},
			{site->temporary, site->temporary},
			{site->allocated_bytes, site->allocations},
		};
		for (size_t i = 0; i < FP_COUNT(kinds); i++)
			if (costs[i].blocks)
				fp_add_sample(sink,
							  FP_INFO(fp_sample, .event = events[i], .thread = thread, .stack = site->stack, .cpu = -1,
									  .time = FP_NO_TIME, .count = costs[i].blocks, .weight = costs[i].bytes));
	}
	fp_set_fact(sink, "time_unit", "ms");
	drop_final_stop(history);
	report_snapshots(history, sink, thread);
}

void history_deinit(struct history *history)
{
	FP_EACH (moment, &history->moments)
		FP_ARRAY_FREE(&moment->allocations);
	FP_ARRAY_FREE(&history->moments);
	FP_ARRAY_FREE(&history->sites);
}
