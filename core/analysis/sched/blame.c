// Goes through the spans backwards. They are in the order of their ends, so the last one seen of each thread and CPU is
// the one that covers the present moment: the state of the whole system is at hand, in memory that does not grow with
// the trace. A wait knows who is going to end it, so the chain of wakers can be followed at any moment.
#include "analysis/sched/blame.h"

#include "base/bounds.h"

struct cpu_state {
	struct span running, interrupt; // of interrupts, only the outermost count
};

// A stretch that the pass is inside of. Its time after `done_from` has been given to parts.
struct open_blame {
	struct blame *blame;
	int64_t done_from;
	// The latest piece, which interrupts on its CPU still take time from.
	int64_t piece_end;
	struct blame_part piece;
};

struct sweep {
	const struct profile *profile;
	struct blame **blames; // by run, and then the latest first
	size_t count, next, finished;
	uint32_t run;
	struct span *threads; // by id
	struct cpu_state *cpus;
	int cpus_used;
	bool *is_kernel; // by thread id
	FP_ARRAY(struct open_blame) open;
	int64_t due; // nothing needs doing until a span ends before this
};

static bool covers(const struct span *span, int64_t moment)
{
	return span->thread && span->start < moment && moment <= span->end;
}

// The answer for the moment just before some time, and how far back it holds.
struct answer {
	struct blame_part part;
	int64_t since;
};

static void find_cpu_holder(const struct sweep *sweep, const struct span *runnable, int64_t moment, int64_t next_change,
							struct answer *answer)
{
	struct blame_part *part = &answer->part;
	const struct span *holder = runnable->cpu < 0 ? NULL : &sweep->cpus[runnable->cpu].running;
	part->cpu = runnable->cpu;
	if (!holder || !covers(holder, moment) || holder->thread == runnable->thread) {
		answer->since = FP_MAX(answer->since, next_change);
		part->is_guess = runnable->other && !thread_is_idle(sweep->profile, runnable->other);
		part->cause = part->is_guess ? CAUSE_PREEMPTED : CAUSE_UNKNOWN;
		part->culprit = part->is_guess ? runnable->other : part->culprit;
		return;
	}
	answer->since = FP_MAX(answer->since, holder->start);
	if (thread_is_idle(sweep->profile, holder->thread)) {
		part->cause = CAUSE_IDLE_CPU;
		return;
	}
	bool is_inversion =
		part->chain_length && part->victim_priority != FP_NO_PRIORITY && holder->priority > part->victim_priority;
	part->cause = is_inversion ? CAUSE_INVERSION : CAUSE_PREEMPTED;
	part->culprit = holder->thread;
	part->culprit_priority = holder->priority;
}

// A kernel thread that waits for a device or a timer only passes the news on, so the thread before it is the chain's
// end.
static void name_last_wait(const struct sweep *sweep, uint32_t victim, const struct span *last, struct blame_part *part)
{
	while (part->chain_length && sweep->is_kernel[part->chain[part->chain_length - 1]] && last->interrupt)
		part->chain_length--;
	const struct span *own = &sweep->threads[part->chain_length ? part->chain[part->chain_length - 1] : victim];
	part->is_for_disk = (own->flags | last->flags) & SPAN_FOR_DISK;
	part->interrupt = last->interrupt;
	part->stack = own->stack;
	if (part->is_for_disk || (own->kind == SPAN_BLOCKED && last->interrupt && !(last->flags & SPAN_BY_TIMER)))
		part->cause = CAUSE_IO;
	else if (last->interrupt)
		part->cause = last->flags & SPAN_BY_TIMER ? CAUSE_TIMER : CAUSE_EVENT;
	bool is_own_choice = part->cause == CAUSE_TIMER && own->kind == SPAN_SLEEPING;
	part->culprit = part->chain_length || is_own_choice ? own->thread : 0;
}

// What is not known at this moment may be at `next_change`.
static struct answer follow_chain(const struct sweep *sweep, uint32_t victim, int64_t moment, int64_t next_change)
{
	const struct span *span = &sweep->threads[victim];
	struct answer answer = {
		{.state = span->kind, .cpu = -1, .victim_priority = span->priority, .culprit_priority = FP_NO_PRIORITY}};
	struct blame_part *part = &answer.part;
	while (covers(span, moment) && span_is_wait(span) && span->other && part->chain_length < LONGEST_CHAIN) {
		answer.since = FP_MAX(answer.since, span->start);
		part->culprit = part->chain[part->chain_length++] = span->other;
		span = &sweep->threads[span->other];
	}
	if (!covers(span, moment)) {
		answer.since = FP_MAX(answer.since, next_change);
		return answer;
	}
	answer.since = FP_MAX(answer.since, span->start);
	if (span->kind == SPAN_RUNNING) {
		part->cause = CAUSE_RUNNING;
		part->culprit = span->thread;
		part->culprit_priority = span->priority;
		part->cpu = span->cpu;
	} else if (span->kind == SPAN_RUNNABLE) {
		find_cpu_holder(sweep, span, moment, next_change, &answer);
	} else {
		name_last_wait(sweep, victim, span, part);
	}
	return answer;
}

static uint32_t chain_end(const struct blame_part *part)
{
	return part->chain_length ? part->chain[part->chain_length - 1] : 0;
}

static void add_time(struct blame *blame, const struct blame_part *like, int64_t time)
{
	FP_EACH (part, &blame->parts)
		if (part->culprit == like->culprit && part->cause == like->cause && part->state == like->state &&
			part->interrupt == like->interrupt && chain_end(part) == chain_end(like)) {
			part->time += time;
			return;
		}
	FP_PUSH(&blame->parts, *like)->time = time;
}

static void charge_interrupt(const struct sweep *sweep, const struct open_blame *open, const struct span *interrupt)
{
	int64_t time = FP_MIN(interrupt->end, open->piece_end) - FP_MAX(interrupt->start, open->done_from);
	if (time <= 0 || interrupt->cpu != open->piece.cpu)
		return;
	struct blame_part part = open->piece;
	part.cause = CAUSE_INTERRUPT;
	part.interrupt = interrupt->interrupt;
	// A soft interrupt in a kernel thread is that thread's work.
	bool is_soft = sweep->profile->labels.items[interrupt->interrupt].kind == FP_LABEL_SOFT_IRQ;
	part.culprit = is_soft && sweep->is_kernel[interrupt->thread] ? interrupt->thread : 0;
	add_time(open->blame, &open->piece, -time);
	add_time(open->blame, &part, time);
}

// Gives out the stretch's time back to at least `next_change`, the end of the span that comes next.
static void advance_blame(const struct sweep *sweep, struct open_blame *open, int64_t next_change)
{
	while (open->done_from > FP_MAX(next_change, open->blame->start)) {
		struct answer answer = follow_chain(sweep, open->blame->thread, open->done_from, next_change);
		open->piece = answer.part;
		open->piece_end = open->done_from;
		open->done_from = FP_MAX(answer.since, open->blame->start);
		add_time(open->blame, &open->piece, open->piece_end - open->done_from);
		if (open->piece.cpu >= 0)
			charge_interrupt(sweep, open, &sweep->cpus[open->piece.cpu].interrupt);
	}
}

static uint32_t run_of_blame(const struct profile *profile, const struct blame *blame)
{
	return profile->threads.items[blame->thread].run;
}

static struct blame *next_blame(const struct sweep *sweep)
{
	struct blame *blame = sweep->next < sweep->count ? sweep->blames[sweep->next] : NULL;
	return blame && run_of_blame(sweep->profile, blame) == sweep->run ? blame : NULL;
}

static void advance_all(struct sweep *sweep, int64_t next_change)
{
	struct blame *blame;
	for (; (blame = next_blame(sweep)) && blame->end > next_change; sweep->next++)
		FP_PUSH(&sweep->open, (struct open_blame){blame, blame->end});
	sweep->due = blame ? blame->end : 0;
	for (size_t i = sweep->open.count; i--;) {
		struct open_blame *open = &sweep->open.items[i];
		advance_blame(sweep, open, next_change);
		if (open->blame->start > next_change) {
			*open = sweep->open.items[--sweep->open.count];
			sweep->finished++;
		} else {
			sweep->due = FP_MAX(sweep->due, open->done_from);
		}
	}
}

static void enter_run(struct sweep *sweep, uint32_t run)
{
	advance_all(sweep, -1);
	memset(sweep->cpus, 0, (size_t)sweep->cpus_used * sizeof(*sweep->cpus));
	sweep->run = run;
	sweep->due = INT64_MAX;
	for (sweep->next = 0;
		 sweep->next < sweep->count && (!next_blame(sweep) || sweep->blames[sweep->next]->parts.count);)
		sweep->next++;
}

static bool take_span(void *context, const struct span *span)
{
	struct sweep *sweep = context;
	if (sweep->profile->threads.items[span->thread].run != sweep->run)
		enter_run(sweep, sweep->profile->threads.items[span->thread].run);
	if (span->end < sweep->due)
		advance_all(sweep, span->end);
	struct cpu_state *cpu = span->cpu < 0 ? NULL : &sweep->cpus[span->cpu];
	sweep->cpus_used = FP_MAX(sweep->cpus_used, span->cpu + 1);
	if (span_is_state(span))
		sweep->threads[span->thread] = *span;
	if (cpu && span->kind == SPAN_RUNNING)
		cpu->running = *span;
	if (cpu && span->kind == SPAN_INTERRUPT && !covers(&cpu->interrupt, span->end)) {
		cpu->interrupt = *span;
		FP_EACH (open, &sweep->open)
			charge_interrupt(sweep, open, span);
	}
	return sweep->finished < sweep->count;
}

static int compare_blames(const void *left, const void *right, void *profile)
{
	const struct blame *a = *(struct blame *const *)left, *b = *(struct blame *const *)right;
	uint32_t run_a = run_of_blame(profile, a), run_b = run_of_blame(profile, b);
	return run_a != run_b ? FP_COMPARE(run_a, run_b) : FP_COMPARE(b->end, a->end);
}

static int compare_parts(const void *left, const void *right)
{
	const struct blame_part *a = left, *b = right;
	return a->time != b->time ? FP_COMPARE(b->time, a->time)
							  : FP_COMPARE(fp_pair(b->state, b->culprit), fp_pair(a->state, a->culprit));
}

void blame_all(const struct profile *profile, struct blame **blames, size_t count)
{
	if (!count)
		return;
	FP_AUTO_FREE struct span *threads = fp_alloc(profile->threads.count, sizeof(*threads));
	FP_AUTO_FREE struct cpu_state *cpus = fp_alloc(MAX_TRACE_CPUS, sizeof(*cpus));
	FP_AUTO_FREE bool *is_kernel = fp_alloc(profile->threads.count, sizeof(bool));
	struct sweep sweep = {profile, blames, count, .threads = threads, .cpus = cpus, .is_kernel = is_kernel};
	for (size_t id = 1; id < profile->threads.count; id++)
		is_kernel[id] = is_kernel_thread(&profile->threads.items[id]);
	qsort_r(blames, count, sizeof(*blames), compare_blames, (void *)profile);
	read_spans(profile, SPANS_BACKWARDS, take_span, &sweep);
	advance_all(&sweep, -1);
	FP_ARRAY_FREE(&sweep.open);
	for (size_t i = 0; i < count; i++) {
		FP_SORT(&blames[i]->parts, compare_parts);
		while (blames[i]->parts.count && FP_LAST(&blames[i]->parts)->time <= 0)
			blames[i]->parts.count--;
		if (!blames[i]->parts.count)
			FP_PUSH(&blames[i]->parts, (struct blame_part){blames[i]->end - blames[i]->start, .cpu = -1});
	}
}

size_t blame_through_count(const struct blame_part *part)
{
	return part->chain_length - (size_t)(part->chain_length && chain_end(part) == part->culprit);
}

const char *cause_name(enum cause cause)
{
	static const char *const names[] = {
		"unknown", "running", "preempted", "priority-inversion", "idle-cpu", "interrupt", "io", "timer", "event"};
	return names[cause];
}
