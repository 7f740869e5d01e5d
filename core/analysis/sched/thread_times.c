// Sums the spans of the chosen threads in one pass.
#include "analysis/sched/thread_times.h"

struct summing {
	const struct selection *selection;
	struct thread_times *times;
	struct thread_sum {
		uint32_t number; // index + 1 in the result
		int64_t worst_latency;
	} * by_thread;
	struct fp_map tallies, interrupts; // index + 1 in their lists
};

int64_t percentile(const int64_t *sorted, size_t count, unsigned percent)
{
	return sorted[(count * percent + 99) / 100 - 1];
}

int compare_times(const void *a, const void *b)
{
	return FP_COMPARE(*(const int64_t *)a, *(const int64_t *)b);
}

static void count_tally(struct summing *summing, tally_list *list, const struct span *span)
{
	uint32_t *number = fp_map_at(&summing->tallies, fp_pair(span->other, span->interrupt),
								 span->thread << 1 | (span->kind == SPAN_RUNNABLE));
	if (!*number) {
		FP_PUSH(list, (struct tally){span->other, span->interrupt});
		*number = (uint32_t)list->count;
	}
	list->items[*number - 1].count++;
}

static void add_interrupt(struct summing *summing, const struct span *span, uint64_t time)
{
	uint32_t *number = fp_map_at(&summing->interrupts, span->interrupt, (uint16_t)span->cpu);
	if (!*number) {
		FP_PUSH(&summing->times->interrupts, (struct interrupt_time){span->interrupt, span->cpu});
		*number = (uint32_t)summing->times->interrupts.count;
	}
	struct interrupt_time *sum = &summing->times->interrupts.items[*number - 1];
	sum->count += !(span->flags & SPAN_IS_CONTINUED);
	sum->total += time;
	sum->longest = FP_MAX(sum->longest, time);
}

static void add_state(struct summing *summing, const struct span *span, uint64_t time)
{
	struct thread_sum *sum = &summing->by_thread[span->thread];
	if (!sum->number) {
		FP_PUSH(&summing->times->threads, (struct thread_time){span->thread});
		*sum = (struct thread_sum){(uint32_t)summing->times->threads.count, -1};
	}
	struct thread_time *thread = &summing->times->threads.items[sum->number - 1];
	thread->time[span->kind] += time;
	thread->priority = span->priority;
	thread->switches_in += span->kind == SPAN_RUNNING;
	if (span_is_wait(span) && (span->other || span->interrupt))
		count_tally(summing, &thread->wakers, span);
	if (span->kind == SPAN_RUNNABLE && !(span->flags & SPAN_IS_LATENCY) && span->other)
		count_tally(summing, &thread->preempters, span);
	if ((span->flags & (SPAN_IS_LATENCY | SPAN_IS_OPEN)) != SPAN_IS_LATENCY)
		return;
	FP_PUSH(&thread->latencies, span_length(span));
	if (span_length(span) > sum->worst_latency) {
		sum->worst_latency = span_length(span);
		thread->worst_wakeup = span->start;
	}
}

static bool add_span(void *context, const struct span *span)
{
	struct summing *summing = context;
	int64_t time = span->kind <= SPAN_INTERRUPT ? selected_part(summing->selection, span) : -1;
	if (time < 0 || !summing->selection->has_thread[span->thread])
		return true;
	if (span->kind == SPAN_INTERRUPT)
		add_interrupt(summing, span, (uint64_t)time);
	else if (!thread_is_idle(summing->selection->profile, span->thread))
		add_state(summing, span, (uint64_t)time);
	return true;
}

static int compare_tallies(const void *left, const void *right)
{
	const struct tally *a = left, *b = right;
	return a->count != b->count ? FP_COMPARE(b->count, a->count)
								: FP_COMPARE(fp_pair(a->thread, a->interrupt), fp_pair(b->thread, b->interrupt));
}

static int compare_threads(const void *left, const void *right)
{
	const struct thread_time *a = left, *b = right;
	return a->time[SPAN_RUNNING] != b->time[SPAN_RUNNING] ? FP_COMPARE(b->time[SPAN_RUNNING], a->time[SPAN_RUNNING])
														  : FP_COMPARE(a->thread, b->thread);
}

static int compare_interrupts(const void *left, const void *right)
{
	const struct interrupt_time *a = left, *b = right;
	return a->total != b->total
			   ? FP_COMPARE(b->total, a->total)
			   : FP_COMPARE(fp_pair(a->interrupt, (uint16_t)a->cpu), fp_pair(b->interrupt, (uint16_t)b->cpu));
}

void thread_times_compute(const struct selection *selection, struct thread_times *times)
{
	struct summing summing = {selection, times, fp_alloc(selection->profile->threads.count, sizeof(struct thread_sum))};
	*times = (struct thread_times){0};
	read_spans(selection->profile, SPANS_FORWARDS, add_span, &summing);
	FP_EACH (thread, &times->threads) {
		FP_SORT(&thread->latencies, compare_times);
		FP_SORT(&thread->wakers, compare_tallies);
		FP_SORT(&thread->preempters, compare_tallies);
	}
	FP_SORT(&times->threads, compare_threads);
	FP_SORT(&times->interrupts, compare_interrupts);
	free(summing.by_thread);
	fp_map_deinit(&summing.tallies);
	fp_map_deinit(&summing.interrupts);
}

void thread_times_deinit(struct thread_times *times)
{
	FP_EACH (thread, &times->threads) {
		FP_ARRAY_FREE(&thread->latencies);
		FP_ARRAY_FREE(&thread->wakers);
		FP_ARRAY_FREE(&thread->preempters);
	}
	FP_ARRAY_FREE(&times->threads);
	FP_ARRAY_FREE(&times->interrupts);
}
