// Cuts each thread's spans into cycles.
#include "analysis/sched/deadlines.h"

struct cycling_thread {
	bool has_cycles;
	int64_t release; // the wake-up with which the present cycle began; 0 if it is not known
	int64_t last_end;
	uint64_t cycles;
};

struct checking {
	const struct selection *selection;
	const struct baseline *baseline;
	struct deadlines *deadlines;
	const bool *is_cycle; // by label; NULL if cycles are not slices
	struct cycling_thread *threads;
};

static int compare_lengths(const void *left, const void *right)
{
	const struct blame *a = &((const struct missed_cycle *)left)->blame,
					   *b = &((const struct missed_cycle *)right)->blame;
	return a->end - a->start != b->end - b->start ? FP_COMPARE(b->end - b->start, a->end - a->start)
												  : FP_COMPARE(a->start, b->start);
}

static void keep_longest(struct deadlines *deadlines)
{
	FP_SORT(&deadlines->missed, compare_lengths);
	deadlines->missed.count = FP_MIN(deadlines->missed.count, MOST_MISSED);
}

// `last` is the span that shows the cycle's end. A cycle without one counts only if it is late already.
static void add_cycle(struct checking *checking, const struct span *last, int64_t start, int64_t end, bool is_open)
{
	struct deadlines *deadlines = checking->deadlines;
	bool is_missed = end - start > deadlines->deadline;
	if (is_open && !is_missed)
		return;
	uint64_t number = ++checking->threads[last->thread].cycles;
	if (selected_part(checking->selection, &(struct span){start, end, .thread = last->thread, .cpu = last->cpu}) < 0)
		return;
	deadlines->cycles++;
	deadlines->longest = FP_MAX(deadlines->longest, end - start);
	if (!is_missed)
		return;
	deadlines->missed_count++;
	FP_PUSH(&deadlines->missed, (struct missed_cycle){{last->thread, start, end}, number, is_open});
	if (deadlines->missed.count == 2 * MOST_MISSED)
		keep_longest(deadlines);
}

// A late wake-up lies before the slice, and belongs to the first outermost slice after it.
static void take_with_slices(struct checking *checking, struct cycling_thread *thread, const struct span *span)
{
	bool is_outermost = !(span->flags & SPAN_IS_NESTED);
	if (span->kind == SPAN_SLEEPING && !span->label)
		thread->release = span->flags & SPAN_IS_OPEN ? 0 : span->end;
	else if (span_is_state(span) && (span->flags & SPAN_IS_OPEN))
		thread->release = 0;
	if (span->kind != SPAN_SLICE)
		return;
	if (checking->is_cycle[span->label])
		add_cycle(checking, span, is_outermost && thread->release ? FP_MIN(thread->release, span->start) : span->start,
				  span->end, false);
	thread->release = is_outermost ? 0 : thread->release;
}

static bool ends_cycle(const struct checking *checking, const struct span *span)
{
	const struct thread_baseline *thread = &checking->baseline->threads[span->thread];
	if (span->kind != SPAN_SLEEPING)
		return false;
	// Nothing tells what a sleep without an end was for, unless it lies in another slice than the loop's own does.
	if (span->flags & SPAN_IS_OPEN)
		return !span->label || span_length(span) <= thread->period;
	return !thread->cycle_sleep || baseline_kind_of(checking->baseline, span) == thread->cycle_sleep;
}

static void take_without_slices(struct checking *checking, struct cycling_thread *thread, const struct span *span)
{
	if (span->start != thread->last_end)
		thread->release = 0;
	thread->last_end = span->end;
	bool is_end = ends_cycle(checking, span);
	if (thread->release && (is_end || (span->flags & SPAN_IS_OPEN)))
		add_cycle(checking, span, thread->release, is_end ? span->start : span->end, !is_end);
	if (is_end || (span->flags & SPAN_IS_OPEN))
		thread->release = span->flags & SPAN_IS_OPEN ? 0 : span->end;
}

static bool take_span(void *context, const struct span *span)
{
	struct checking *checking = context;
	struct cycling_thread *thread = &checking->threads[span->thread];
	if (thread->has_cycles && checking->is_cycle)
		take_with_slices(checking, thread, span);
	else if (thread->has_cycles && span_is_state(span))
		take_without_slices(checking, thread, span);
	return true;
}

void deadlines_check(const struct selection *selection, const struct baseline *baseline, int64_t deadline,
					 const char *slice, struct deadlines *deadlines)
{
	const struct profile *profile = selection->profile;
	FP_AUTO_FREE struct cycling_thread *threads = fp_alloc(profile->threads.count, sizeof(*threads));
	FP_AUTO_FREE bool *is_cycle = slice ? fp_alloc(profile->labels.count, sizeof(bool)) : NULL;
	*deadlines = (struct deadlines){deadline};
	for (size_t id = 1; is_cycle && id < profile->labels.count; id++)
		is_cycle[id] = text_matches(slice, profile->labels.items[id].name);
	for (uint32_t id = 1; id < profile->threads.count; id++)
		threads[id].has_cycles = selection_has_traced_thread(selection, id) &&
								 (slice || selection->filter.threads.count ||
								  (baseline->threads[id].period && !is_kernel_thread(&profile->threads.items[id])));
	read_spans(profile, SPANS_FORWARDS, take_span,
			   &(struct checking){selection, baseline, deadlines, is_cycle, threads});
	keep_longest(deadlines);
	FP_AUTO_ARRAY(struct blame *) blames = {0};
	FP_EACH (cycle, &deadlines->missed)
		FP_PUSH(&blames, &cycle->blame);
	blame_all(profile, blames.items, blames.count);
}

void deadlines_deinit(struct deadlines *deadlines)
{
	FP_EACH (cycle, &deadlines->missed)
		FP_ARRAY_FREE(&cycle->blame.parts);
	FP_ARRAY_FREE(&deadlines->missed);
}
