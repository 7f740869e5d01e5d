// A thread waits for at most one other, so following the waits from any thread ends or runs into a cycle.
#include "analysis/crashes/wait_graph.h"

static void find_cycle(const struct profile *profile, struct crash *crash)
{
	FP_AUTO_FREE size_t *reached_from = fp_alloc(crash->awaited.count, sizeof(size_t));
	for (size_t start = 0; start < crash->awaited.count && !crash->cycle.count; start++) {
		size_t at = start;
		for (; at != NO_THREAD && !reached_from[at]; at = crash->awaited.items[at])
			reached_from[at] = start + 1;
		if (at == NO_THREAD || reached_from[at] != start + 1)
			continue;
		// The cycle starts at its oldest thread, wherever it was entered.
		for (size_t entry = at, member = crash->awaited.items[at]; member != entry;
			 member = crash->awaited.items[member])
			at = crash_thread(profile, crash, member)->tid < crash_thread(profile, crash, at)->tid ? member : at;
		for (size_t member = at; !crash->cycle.count || member != at; member = crash->awaited.items[member])
			FP_PUSH(&crash->cycle, member);
	}
}

void crash_find_waits(const struct profile *profile, struct crash *crash)
{
	FP_AUTO(fp_map_deinit) struct fp_map by_tid = {0};
	for (size_t i = 0; i < crash->record.threads.count; i++)
		*fp_map_at(&by_tid, (uint32_t)crash_thread(profile, crash, i)->tid, 0) = (uint32_t)i + 1;
	FP_EACH (thread, &crash->record.threads) {
		uint32_t number = thread->wait ? fp_map_get(&by_tid, (uint32_t)thread->waits_for, 0) : 0;
		FP_PUSH(&crash->awaited, number ? number - 1 : NO_THREAD);
	}
	find_cycle(profile, crash);
}

size_t crash_main_blocker(const struct crash *crash)
{
	// Real chains of locks are short.
	enum { LONGEST_CHAIN = 64 };
	FP_AUTO_FREE size_t *waiters = fp_alloc(crash->awaited.count, sizeof(size_t));
	size_t best = NO_THREAD;
	for (size_t start = 0; start < crash->awaited.count; start++) {
		size_t end = start;
		for (int steps = 0; steps < LONGEST_CHAIN && crash->awaited.items[end] != NO_THREAD; steps++)
			end = crash->awaited.items[end];
		if (end == start || crash->record.threads.items[start].wait != FP_WAIT_MUTEX)
			continue;
		waiters[end]++;
		best = best == NO_THREAD || waiters[end] > waiters[best] ? end : best;
	}
	return best;
}
