// Fills histograms in one pass. A duration is usual if it recurs, however few of the thread's waits are that long: a
// loop may well flush its log in every twentieth cycle.
#include "analysis/sched/baseline.h"

#include "analysis/sched/activation.h"

#include <ctype.h>

// To be usual, a duration must be reached so many times, and in one of so many cases.
#define FEWEST_USUAL 5
#define RAREST_USUAL 50
// A thread sets its timers itself, so fewer of those will do.
#define FEWEST_USUAL_TIMERS 3
// To run for longer than its period is usual for a loop only in one of so many cases.
#define RAREST_OVERRUN 12
// A loop has at least so many cycles. This share of them is steady, and their periods fill this share of its time.
#define FEWEST_CYCLES 8
#define STEADY_SHARE 0.6
#define FILLED_SHARE 0.4

struct learning {
	const struct selection *selection;
	struct baseline *baseline;
	struct activation *activations; // by thread
};

static uint32_t family_of(struct fp_strings *families, const char *name)
{
	FP_AUTO_FREE char *letters = fp_strdup(name ? name : "");
	size_t length = 0;
	for (const char *at = letters; *at; at++)
		if (!isdigit((unsigned char)*at))
			letters[length++] = *at;
	return fp_strings_add(families, letters, length);
}

struct kind_key {
	uint64_t key;
	uint32_t subkey;
};

static struct kind_key key_of(const struct baseline *baseline, const struct span *wait)
{
	enum {
		BY_STACK,
		BY_TIMER,
		BY_INTERRUPT,
		BY_THREAD
	} by = wait->stack                   ? BY_STACK
		   : wait->flags & SPAN_BY_TIMER ? BY_TIMER
		   : wait->interrupt             ? BY_INTERRUPT
										 : BY_THREAD;
	const uint32_t ids[] = {wait->stack, 0, baseline->family_of_label[wait->interrupt],
							baseline->family_of_thread[wait->other]};
	return (struct kind_key){fp_pair(wait->thread, ids[by]),
							 baseline->family_of_label[wait->label] << 3 | by << 1 | (wait->kind == SPAN_SLEEPING)};
}

const struct wait_kind *baseline_kind_of(const struct baseline *baseline, const struct span *wait)
{
	struct kind_key key = key_of(baseline, wait);
	uint32_t number = wait->flags & SPAN_IS_OPEN ? 0 : fp_map_get(&baseline->kind_by_key, key.key, key.subkey);
	return number ? &baseline->kinds.items[number - 1] : NULL;
}

// Returns whether the value is within a tenth of a recent one, and replaces the oldest of those.
static bool repeats(int64_t *recent, uint64_t count, int64_t value)
{
	bool is_near = false;
	for (size_t i = 0; i < RECENT_WAITS; i++)
		is_near |= llabs(recent[i] - value) < value / 10;
	recent[count % RECENT_WAITS] = value;
	return is_near;
}

static void learn_wait(struct baseline *baseline, const struct span *wait)
{
	struct kind_key key = key_of(baseline, wait);
	uint32_t *number = fp_map_at(&baseline->kind_by_key, key.key, key.subkey);
	if (!*number) {
		FP_PUSH(&baseline->kinds,
				(struct wait_kind){wait->thread, wait->kind == SPAN_SLEEPING, .first_start = wait->start});
		*number = (uint32_t)baseline->kinds.count;
	}
	struct wait_kind *kind = &baseline->kinds.items[*number - 1];
	int64_t interval = FP_MAX(wait->end - kind->last_end, 0);
	if (kind->lengths.count) {
		bool has_same_interval = repeats(kind->recent_intervals, kind->lengths.count, interval);
		kind->steady += repeats(kind->recent_lengths, kind->lengths.count, span_length(wait)) || has_same_interval;
		histogram_add(&kind->intervals, interval);
	}
	histogram_add(&kind->lengths, span_length(wait));
	kind->total += (uint64_t)span_length(wait);
	kind->last_end = wait->end;
	kind->by_timer += (wait->flags & SPAN_BY_TIMER) != 0;
}

static bool learn_span(void *context, const struct span *span)
{
	struct learning *learning = context;
	if (!span_is_state(span) || !selection_has_traced_thread(learning->selection, span->thread))
		return true;
	struct thread_baseline *thread = &learning->baseline->threads[span->thread];
	struct activation *activation = &learning->activations[span->thread];
	if (!activation_continues(activation, span) && activation_is_whole(activation, span))
		for (size_t state = 0; state < THREAD_STATES; state++)
			if (state != SPAN_SLEEPING)
				histogram_add(&thread->activations[state].all, activation->time[state]);
	activation_advance(activation, span);
	thread->first_time = thread->last_time ? thread->first_time : span->start;
	thread->last_time = span->end;
	if (span->flags & SPAN_IS_OPEN)
		return true;
	if (span->kind == SPAN_RUNNABLE || span->kind == SPAN_SLEEPING)
		histogram_add(span->kind == SPAN_RUNNABLE ? &thread->runnable.all : &thread->sleeps.all, span_length(span));
	if (span_is_wait(span))
		learn_wait(learning->baseline, span);
	return true;
}

static int64_t longest_usual(const struct histogram *durations, uint64_t cases)
{
	return histogram_at_rank(durations, FP_MAX(FEWEST_USUAL, cases / RAREST_USUAL));
}

static bool is_periodic(const struct wait_kind *kind)
{
	double count = (double)kind->lengths.count;
	return kind->lengths.count >= FEWEST_CYCLES && (double)kind->steady >= STEADY_SHARE * count &&
		   (double)histogram_median(&kind->intervals) * count >=
			   FILLED_SHARE * (double)(kind->last_end - kind->first_start);
}

static bool is_on_timer(const struct wait_kind *kind)
{
	return kind->is_sleep && kind->by_timer * 2 > kind->lengths.count;
}

static void settle_kind(struct thread_baseline *thread, struct wait_kind *kind)
{
	kind->longest_usual = is_on_timer(kind) ? histogram_at_rank(&kind->lengths, FEWEST_USUAL_TIMERS)
											: longest_usual(&kind->lengths, thread->sleeps.all.count);
	if (!kind->is_sleep)
		return;
	if (!thread->commonest_sleep || kind->lengths.count > thread->commonest_sleep->lengths.count)
		thread->commonest_sleep = kind;
	if (is_periodic(kind) && (!thread->cycle_sleep || kind->total > thread->cycle_sleep->total)) {
		thread->cycle_sleep = kind;
		thread->period = histogram_median(&kind->intervals);
	}
}

// A wait that outlasts a loop's period costs it a cycle. That is usual only where the loop means it: on its own timer,
// or at steady intervals.
static void limit_to_period(const struct thread_baseline *thread, struct wait_kind *kind)
{
	if (thread->period && !is_on_timer(kind) &&
		(!is_periodic(kind) || histogram_median(&kind->lengths) < thread->period))
		kind->longest_usual = FP_MIN(kind->longest_usual, thread->period);
}

static void settle_durations(struct usual_durations *durations)
{
	durations->longest_usual = longest_usual(&durations->all, durations->all.count);
}

static void find_families(struct baseline *baseline)
{
	const struct profile *profile = baseline->profile;
	FP_AUTO(fp_strings_deinit) struct fp_strings families = {0};
	baseline->family_of_thread = fp_alloc(profile->threads.count, sizeof(uint32_t));
	baseline->family_of_label = fp_alloc(profile->labels.count, sizeof(uint32_t));
	for (size_t id = 1; id < profile->threads.count; id++)
		baseline->family_of_thread[id] = family_of(&families, profile->threads.items[id].name);
	for (size_t id = 1; id < profile->labels.count; id++)
		baseline->family_of_label[id] = family_of(&families, profile->labels.items[id].name);
}

void baseline_learn(const struct selection *selection, struct baseline *baseline)
{
	const struct profile *profile = selection->profile;
	FP_AUTO_FREE struct activation *activations = fp_alloc(profile->threads.count, sizeof(*activations));
	*baseline = (struct baseline){profile, fp_alloc(profile->threads.count, sizeof(struct thread_baseline))};
	find_families(baseline);
	read_spans(profile, SPANS_FORWARDS, learn_span, &(struct learning){selection, baseline, activations});
	FP_EACH (kind, &baseline->kinds)
		settle_kind(&baseline->threads[kind->thread], kind);
	FP_EACH (kind, &baseline->kinds)
		if (kind != baseline->threads[kind->thread].cycle_sleep)
			limit_to_period(&baseline->threads[kind->thread], kind);
	for (struct thread_baseline *thread = baseline->threads; thread < baseline->threads + profile->threads.count;
		 thread++) {
		settle_durations(&thread->sleeps);
		settle_durations(&thread->runnable);
		for (size_t state = 0; state < THREAD_STATES; state++)
			settle_durations(&thread->activations[state]);
		struct usual_durations *runs = &thread->activations[SPAN_RUNNING];
		if (thread->period && histogram_at_rank(&runs->all, runs->all.count / RAREST_OVERRUN + 1) < thread->period)
			runs->longest_usual = FP_MIN(runs->longest_usual, thread->period);
	}
}

void baseline_deinit(struct baseline *baseline)
{
	for (size_t id = 0; baseline->threads && id < baseline->profile->threads.count; id++) {
		histogram_deinit(&baseline->threads[id].sleeps.all);
		histogram_deinit(&baseline->threads[id].runnable.all);
		for (size_t state = 0; state < THREAD_STATES; state++)
			histogram_deinit(&baseline->threads[id].activations[state].all);
	}
	FP_EACH (kind, &baseline->kinds) {
		histogram_deinit(&kind->lengths);
		histogram_deinit(&kind->intervals);
	}
	FP_ARRAY_FREE(&baseline->kinds);
	fp_map_deinit(&baseline->kind_by_key);
	free(baseline->threads);
	free(baseline->family_of_thread);
	free(baseline->family_of_label);
}
