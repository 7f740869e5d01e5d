// Holds each span against its thread's baseline. A stall may also come in pieces, as when a thread shares its CPU for a
// while or takes many page faults, so each activation's sums are judged too.
#include "analysis/sched/unusual.h"

#include "analysis/frames/attribution.h"
#include "analysis/sched/activation.h"

#define MILLISECOND 1000000
// A stall exceeds the usual by half of a loop's period, within these bounds, or by the upper one in any other thread.
#define LEAST_EXCESS (MILLISECOND / 4)
#define PLAIN_EXCESS (5 * MILLISECOND)
// Of a thread with fewer activations little is known, so it takes more.
#define FEWEST_KNOWN 8
#define STRANGER_EXCESS (20 * MILLISECOND)
// A thread that is no loop must have slept so often before a sleep can be told from its being idle.
#define FEWEST_SLEEPS 20
// A single span stands for its activation's stall if it has this share of the time in its state.
#define NEARLY_ALL 0.8

struct watched_thread {
	bool is_watched, is_kernel;
	int64_t least_excess;
	struct activation activation;
	struct span longest[THREAD_STATES]; // in the activation
	struct span slice;                  // the innermost that takes most of it
	stall_list pending;                 // single spans in it
};

struct search {
	const struct selection *selection;
	const struct baseline *baseline;
	const struct attribution *attributions; // by stack
	struct watched_thread *threads;
	stall_list *stalls;
	uint64_t count;
};

static int compare_lengths(const void *left, const void *right)
{
	const struct span *a = &((const struct stall *)left)->span, *b = &((const struct stall *)right)->span;
	return span_length(a) != span_length(b) ? FP_COMPARE(span_length(b), span_length(a))
		   : a->start != b->start           ? FP_COMPARE(a->start, b->start)
											: FP_COMPARE(a->thread, b->thread);
}

static void keep_longest(stall_list *stalls)
{
	FP_SORT(stalls, compare_lengths);
	stalls->count = FP_MIN(stalls->count, MOST_STALLS);
}

static void add_stall(struct search *search, struct stall stall)
{
	if (selected_part(search->selection, &stall.span) < 0)
		return;
	stall.period = search->baseline->threads[stall.span.thread].period;
	search->count++;
	FP_PUSH(search->stalls, stall);
	if (search->stalls->count == 2 * MOST_STALLS)
		keep_longest(search->stalls);
}

static struct stall stall_of(const struct span *span, int64_t time, const struct histogram *its_like)
{
	return (struct stall){*span, time, its_like && its_like->count >= FEWEST_KNOWN ? histogram_median(its_like) : -1};
}

// A loop's times vary little, so less is unusual in one.
static bool exceeds(const struct watched_thread *watched, const struct thread_baseline *thread, int64_t time,
					int64_t longest_usual)
{
	return time - longest_usual > FP_MAX(watched->least_excess, thread->period ? longest_usual / 4 : longest_usual);
}

// A loop that waits a whole period for a CPU has missed a cycle. That is a stall even where it keeps happening.
static bool is_long_for_cpu(const struct watched_thread *watched, const struct thread_baseline *thread, int64_t time,
							const struct usual_durations *durations)
{
	return exceeds(watched, thread, time, durations->longest_usual) ||
		   (thread->period && time > thread->period &&
			exceeds(watched, thread, time, histogram_median(&durations->all)));
}

static bool is_for_lock(const struct search *search, const struct span *wait)
{
	uint8_t activity = search->attributions[wait->stack].activity;
	return activity == ACTIVITY_CONTENDING || activity == ACTIVITY_LOCKING;
}

static bool is_long_sleep_of_loop(const struct watched_thread *watched, const struct thread_baseline *thread,
								  const struct span *sleep, const struct wait_kind *kind)
{
	int64_t longest_usual = kind ? kind->longest_usual : thread->sleeps.longest_usual;
	// After a late cycle, a loop may sleep for up to its period. Its last such sleep is often ended by someone else.
	if (!kind || kind == thread->cycle_sleep ||
		(sleep->start >= thread->cycle_sleep->last_end && !sleep->label && !sleep->stack))
		longest_usual = FP_MAX(longest_usual, thread->period);
	// What comes before the first cycle is the thread's start.
	return sleep->end > thread->cycle_sleep->first_start && exceeds(watched, thread, span_length(sleep), longest_usual);
}

// Any other thread sleeps for as long as it has no work. So a sleep counts only if it waits for a lock, lies in a
// slice, or breaks the pattern of a thread that nearly always has the same waker.
static bool is_long_sleep(const struct search *search, const struct watched_thread *watched, const struct span *sleep,
						  const struct wait_kind *kind)
{
	const struct thread_baseline *thread = &search->baseline->threads[sleep->thread];
	int64_t length = span_length(sleep);
	if (watched->is_kernel)
		return false;
	if (thread->cycle_sleep)
		return is_long_sleep_of_loop(watched, thread, sleep, kind);
	if (is_for_lock(search, sleep) || (kind && sleep->label && thread->sleeps.all.count >= FEWEST_KNOWN))
		return exceeds(watched, thread, length, kind ? kind->longest_usual : 0);
	return kind && sleep->other && kind != thread->commonest_sleep && thread->sleeps.all.count >= FEWEST_SLEEPS &&
		   (double)thread->commonest_sleep->lengths.count >= NEARLY_ALL * (double)thread->sleeps.all.count &&
		   length < (thread->last_time - thread->first_time) / 4 &&
		   exceeds(watched, thread, length, kind->longest_usual);
}

static void judge_span(struct search *search, struct watched_thread *watched, const struct span *span)
{
	const struct thread_baseline *thread = &search->baseline->threads[span->thread];
	int64_t length = span_length(span);
	if (length <= watched->least_excess || span->kind == SPAN_RUNNING)
		return;
	if (span->kind == SPAN_RUNNABLE) {
		if (is_long_for_cpu(watched, thread, length, &thread->runnable))
			FP_PUSH(&watched->pending, stall_of(span, length, &thread->runnable.all));
		return;
	}
	const struct wait_kind *kind = baseline_kind_of(search->baseline, span);
	const struct histogram *its_like = kind ? &kind->lengths : NULL;
	if (span->kind == SPAN_SLEEPING && is_long_sleep(search, watched, span, kind))
		add_stall(search, stall_of(span, length, its_like));
	if (span->kind == SPAN_BLOCKED && !watched->is_kernel &&
		exceeds(watched, thread, length, kind ? kind->longest_usual : thread->activations[SPAN_BLOCKED].longest_usual))
		FP_PUSH(&watched->pending, stall_of(span, length, its_like));
}

// Returns the state in which the activation spent the most unusual time, or SPAN_SLEEPING if there is none.
static enum span_kind unusual_state(const struct watched_thread *watched, const struct thread_baseline *thread,
									bool is_whole)
{
	const struct activation *activation = &watched->activation;
	enum span_kind worst = SPAN_SLEEPING;
	int64_t most = 0;
	// A loop prepares before its first cycle, and a thread tidies up before it exits.
	if (thread->activations[SPAN_RUNNING].all.count < (thread->period ? FEWEST_KNOWN : FEWEST_SLEEPS) ||
		watched->is_kernel || (thread->cycle_sleep && activation->end <= thread->cycle_sleep->first_start) ||
		(!is_whole && !thread->period))
		return worst;
	for (enum span_kind state = 0; state < THREAD_STATES; state++) {
		const struct usual_durations *durations = &thread->activations[state];
		int64_t time = activation->time[state];
		if (state == SPAN_SLEEPING || time <= watched->least_excess)
			continue;
		bool is_long = state == SPAN_RUNNABLE ? is_long_for_cpu(watched, thread, time, durations)
											  : exceeds(watched, thread, time, durations->longest_usual);
		if (is_long && time - histogram_median(&durations->all) > most) {
			most = time - histogram_median(&durations->all);
			worst = state;
		}
	}
	return worst;
}

static void end_activation(struct search *search, uint32_t id, bool is_whole, bool has_exited)
{
	struct watched_thread *watched = &search->threads[id];
	const struct thread_baseline *thread = &search->baseline->threads[id];
	const struct activation *activation = &watched->activation;
	bool may_be_long = activation->has_begun && activation->end - activation->start > watched->least_excess;
	enum span_kind state = may_be_long && !has_exited ? unusual_state(watched, thread, is_whole) : SPAN_SLEEPING;
	int64_t in_single_spans = 0;
	FP_EACH (stall, &watched->pending)
		in_single_spans += stall->span.kind == state ? stall->state_time : 0;
	bool is_in_pieces =
		state != SPAN_SLEEPING && (double)in_single_spans < NEARLY_ALL * (double)activation->time[state];
	FP_EACH (stall, &watched->pending)
		if (!is_in_pieces || stall->span.kind != state)
			add_stall(search, *stall);
	if (is_in_pieces) {
		struct stall stall =
			stall_of(&watched->longest[state], activation->time[state], &thread->activations[state].all);
		// A cycle may consist of several activations, most of which hardly run.
		if (state == SPAN_RUNNING)
			stall.usual = thread->activations[state].longest_usual;
		stall.span.start = activation->start;
		stall.span.end = activation->end;
		stall.span.flags = is_whole ? 0 : SPAN_IS_OPEN;
		if (span_length(&watched->slice) > span_length(&stall.span) / 2)
			stall.span.label = watched->slice.label;
		add_stall(search, stall);
	}
	watched->pending.count = 0;
}

static bool take_span(void *context, const struct span *span)
{
	struct search *search = context;
	struct watched_thread *watched = &search->threads[span->thread];
	if (!watched->is_watched)
		return true;
	// A slice ends before the one around it does.
	if (span->kind == SPAN_SLICE && span_length(span) / 2 > span_length(&watched->slice))
		watched->slice = *span;
	if (!span_is_state(span))
		return true;
	if (!activation_continues(&watched->activation, span)) {
		if (watched->activation.has_begun)
			end_activation(search, span->thread, activation_is_whole(&watched->activation, span), false);
		for (size_t state = 0; state < THREAD_STATES; state++)
			watched->longest[state].end = watched->longest[state].start;
		if (span->kind == SPAN_SLEEPING)
			watched->slice = (struct span){0};
	}
	activation_advance(&watched->activation, span);
	if (span_length(span) > span_length(&watched->longest[span->kind]))
		watched->longest[span->kind] = *span;
	judge_span(search, watched, span);
	if (span->flags & (SPAN_IS_LAST | SPAN_IS_OPEN)) {
		end_activation(search, span->thread, false, span->flags & SPAN_IS_LAST);
		watched->activation = (struct activation){0};
	}
	return true;
}

// The kernel's housekeeping and the recorder are meant to wait behind other work, so they are watched only on request.
// Interrupt threads are not.
static void watch_thread(struct search *search, uint32_t id, int64_t least_excess)
{
	static const char *const recorders[] = {"perf", "trace-cmd", NULL};
	const struct thread *thread = &search->selection->profile->threads.items[id];
	const struct thread_baseline *baseline = &search->baseline->threads[id];
	struct watched_thread *watched = &search->threads[id];
	if (!thread->is_traced || !selection_has_traced_thread(search->selection, id))
		return;
	watched->is_kernel = is_kernel_thread(thread);
	watched->is_watched =
		search->selection->filter.threads.count ||
		(watched->is_kernel ? starts_with(thread->name, "irq/") : !text_matches_any(recorders, thread->name));
	watched->least_excess = least_excess       ? least_excess
							: baseline->period ? FP_MIN(FP_MAX(baseline->period / 2, LEAST_EXCESS), PLAIN_EXCESS)
							: baseline->sleeps.all.count < FEWEST_KNOWN ? STRANGER_EXCESS
																		: PLAIN_EXCESS;
}

uint64_t find_unusual(const struct selection *selection, const struct baseline *baseline, int64_t least_excess,
					  stall_list *stalls)
{
	const struct profile *profile = selection->profile;
	FP_AUTO_FREE struct attribution *attributions = attribute_stacks(profile);
	FP_AUTO_FREE struct watched_thread *threads = fp_alloc(profile->threads.count, sizeof(*threads));
	struct search search = {selection, baseline, attributions, threads, stalls};
	for (uint32_t id = 1; id < profile->threads.count; id++)
		watch_thread(&search, id, least_excess);
	read_spans(profile, SPANS_FORWARDS, take_span, &search);
	for (uint32_t id = 1; id < profile->threads.count; id++) {
		end_activation(&search, id, false, true);
		FP_ARRAY_FREE(&threads[id].pending);
	}
	keep_longest(stalls);
	return search.count;
}
