// Explains what find_unusual lists, looks up what each culprit was running, and ranks the stalls.
#include "analysis/sched/stalls.h"

#include "analysis/frames/attribution.h"
#include "analysis/sched/unusual.h"

// Only so many of the longest stalls are compared with the others, and looked up in the samples.
#define MOST_COMPARED 1000

static void put_first(struct blame *blame, struct blame_part *part)
{
	struct blame_part first = *part;
	memmove(blame->parts.items + 1, blame->parts.items, (size_t)(part - blame->parts.items) * sizeof(*part));
	blame->parts.items[0] = first;
}

// Wakers run and sleep in every cycle, so only these causes stand out by themselves.
static bool is_delay(enum cause cause)
{
	return cause != CAUSE_UNKNOWN && cause != CAUSE_RUNNING && cause != CAUSE_TIMER && cause != CAUSE_EVENT;
}

// A sleep's excess mostly lies at its end. But a waker that counts cycles passes on a delay from any earlier one.
static void prefer_earlier_delay(struct stall *stall, struct blame *whole)
{
	FP_EACH (part, &whole->parts)
		if (!is_delay(stall_cause(stall)->cause) && is_delay(part->cause) &&
			part->time > (stall->blame.end - stall->blame.start) / 2) {
			struct blame end = stall->blame;
			put_first(whole, part);
			stall->blame = *whole;
			*whole = end;
			return;
		}
}

static void assign_blame(const struct profile *profile, stall_list *stalls)
{
	FP_AUTO_FREE struct blame *wholes = fp_alloc(stalls->count + 1, sizeof(*wholes));
	FP_AUTO_ARRAY(struct blame *) blames = {0};
	FP_EACH (stall, stalls) {
		struct blame *whole = &wholes[stall - stalls->items];
		stall->blame = *whole = (struct blame){stall->span.thread, stall->span.start, stall->span.end};
		FP_PUSH(&blames, &stall->blame);
		if (stall->span.kind == SPAN_SLEEPING && stall->usual > 0 && stall->usual < stall->state_time) {
			stall->blame.start += stall->usual;
			FP_PUSH(&blames, whole);
		}
	}
	blame_all(profile, blames.items, blames.count);
	FP_EACH (stall, stalls) {
		prefer_earlier_delay(stall, &wholes[stall - stalls->items]);
		FP_ARRAY_FREE(&wholes[stall - stalls->items].parts);
		// The cause of a stall in pieces is one of the state that it is named after.
		FP_EACH (part, &stall->blame.parts)
			if (part->state == stall->span.kind) {
				put_first(&stall->blame, part);
				break;
			}
	}
}

struct sampled_stall {
	struct stall *stall;
	uint32_t next; // index + 1 of another with the same culprit
	uint32_t most_samples;
};

struct sampling {
	const struct profile *profile;
	const struct attribution *attributions;
	FP_ARRAY(struct sampled_stall) stalls;
	struct fp_map first_by_thread; // by tid and run, since samples have threads of their own
	struct fp_map samples_by_function;
};

static void take_sample(void *context, const struct cost *sample, int64_t time)
{
	struct sampling *sampling = context;
	const struct profile *profile = sampling->profile;
	const struct thread *thread = &profile->threads.items[sample->thread];
	const struct attribution *attribution = &sampling->attributions[sample->stack];
	// An event without call chains shows only where the kernel logs it.
	if ((profile->events.items[sample->event].flags & FP_EVENT_SPAN) ||
		(!attribution->site_stack && !profile->stacks.items[sample->stack].parent))
		return;
	const struct frame *site = attribution->site_stack ? frames_of(profile, leaf_of(profile, attribution->site_stack)) +
															 attribution->site_depth
													   : NULL;
	for (uint32_t number = fp_map_get(&sampling->first_by_thread, (uint32_t)thread->tid, thread->run); number;
		 number = sampling->stalls.items[number - 1].next) {
		struct sampled_stall *sampled = &sampling->stalls.items[number - 1];
		if (time < sampled->stall->blame.start || time > sampled->stall->blame.end)
			continue;
		uint32_t samples =
			++*fp_map_at(&sampling->samples_by_function, site ? (uintptr_t)frame_title(site) : 0, number);
		if (samples > sampled->most_samples) {
			sampled->most_samples = samples;
			sampled->stall->culprit_stack = sample->stack;
		}
	}
}

// A culprit that waits has the stack of its wait. One that runs has that of its most sampled own function.
static void find_culprit_stacks(const struct profile *profile, stall_list *stalls)
{
	FP_AUTO_FREE struct attribution *attributions = attribute_stacks(profile);
	struct sampling sampling = {profile, attributions};
	FP_EACH (stall, stalls) {
		const struct blame_part *cause = stall_cause(stall);
		const struct thread *culprit = &profile->threads.items[cause->culprit];
		stall->culprit_stack = cause->culprit ? cause->stack : 0;
		if (!cause->culprit || cause->stack || sampling.stalls.count == MOST_COMPARED)
			continue;
		uint32_t *first = fp_map_at(&sampling.first_by_thread, (uint32_t)culprit->tid, culprit->run);
		FP_PUSH(&sampling.stalls, (struct sampled_stall){stall, *first});
		*first = (uint32_t)sampling.stalls.count;
	}
	if (sampling.stalls.count)
		read_samples(profile, take_sample, &sampling);
	FP_EACH (sampled, &sampling.stalls)
		if (sampled->stall->span.kind == SPAN_RUNNING)
			sampled->stall->span.stack = sampled->stall->culprit_stack;
	FP_ARRAY_FREE(&sampling.stalls);
	fp_map_deinit(&sampling.first_by_thread);
	fp_map_deinit(&sampling.samples_by_function);
}

// Loops come before other threads, and among both the real-time ones by their priority.
static int urgency_of(const struct stall *stall)
{
	return (stall->period ? 200 : 0) + (is_real_time(stall->span.priority) ? 100 - stall->span.priority : 0);
}

// Returns whether `waiter` waited for the thread of `waker` while that had its stall.
static bool waits_through(const struct stall *waiter, const struct stall *waker)
{
	const struct blame_part *cause = stall_cause(waiter);
	int64_t overlap = FP_MIN(waker->span.end, waiter->span.end) - FP_MAX(waker->span.start, waiter->span.start);
	for (size_t i = 0; i < cause->chain_length; i++)
		if (cause->chain[i] == waker->span.thread &&
			overlap > FP_MIN(span_length(&waker->span), span_length(&waiter->span)) / 2)
			return true;
	return false;
}

// Of two that are equally urgent, the waker's is nearer to the cause.
static bool is_secondary_to(const struct stall *stall, const struct stall *other)
{
	return (urgency_of(other) >= urgency_of(stall) && waits_through(stall, other)) ||
		   (urgency_of(other) > urgency_of(stall) && waits_through(other, stall));
}

static int compare_ranks(const void *left, const void *right)
{
	const struct stall *a = *(const struct stall *const *)left, *b = *(const struct stall *const *)right;
	if (a->is_secondary != b->is_secondary)
		return FP_COMPARE(a->is_secondary, b->is_secondary);
	return urgency_of(a) != urgency_of(b) ? FP_COMPARE(urgency_of(b), urgency_of(a)) : FP_COMPARE(a, b);
}

void stalls_find(const struct selection *selection, const struct baseline *baseline, int64_t least_excess,
				 struct stalls *stalls)
{
	*stalls = (struct stalls){0};
	stalls->count = find_unusual(selection, baseline, least_excess, &stalls->all);
	assign_blame(selection->profile, &stalls->all);
	find_culprit_stacks(selection->profile, &stalls->all);
	size_t compared = FP_MIN(stalls->all.count, MOST_COMPARED);
	FP_EACH (stall, &stalls->all) {
		for (size_t i = 0; i < compared && !stall->is_secondary; i++)
			stall->is_secondary = is_secondary_to(stall, &stalls->all.items[i]);
		stalls->secondary_count += stall->is_secondary;
		FP_PUSH(&stalls->ranked, stall);
	}
	FP_SORT(&stalls->ranked, compare_ranks);
}

void stalls_deinit(struct stalls *stalls)
{
	FP_EACH (stall, &stalls->all)
		FP_ARRAY_FREE(&stall->blame.parts);
	FP_ARRAY_FREE(&stalls->all);
	FP_ARRAY_FREE(&stalls->ranked);
}
