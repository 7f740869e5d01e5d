// Matches findings by fingerprint and heap sites by function across two selections.
#include "analysis/diff/memory_diff.h"

const char *diff_status_name(enum diff_status status)
{
	static const char *const names[DIFF_STATUSES] = {"new", "grown", "shrunk", "fixed", "remaining"};
	return names[status];
}

// How often an error strikes depends on the run, so that is no change. One more record is: another line of the
// same function has gone wrong.
static enum diff_status status_of(const struct finding_change *change)
{
	if (change->records[NEW] > change->records[OLD] || !change->records[NEW])
		return change->records[NEW] ? DIFF_NEW : DIFF_FIXED;
	if (change->bytes[OLD] != change->bytes[NEW])
		return change->bytes[NEW] > change->bytes[OLD] ? DIFF_GROWN : DIFF_SHRUNK;
	return DIFF_REMAINING;
}

static size_t count_checked_bundles(const struct selection *selection)
{
	const struct profile *profile = selection->profile;
	FP_AUTO_FREE bool *was_checked = fp_alloc(profile->runs.count, sizeof(bool));
	FP_EACH (event, &profile->events)
		was_checked[event->run] |= selection->has_run[event->run] && text_equal(event->name, FP_EVENT_ERRORS);
	return count_bundles(selection, was_checked);
}

static int compare_statuses(const void *left, const void *right)
{
	const struct finding_change *a = left, *b = right;
	return a->status != b->status ? FP_COMPARE(a->status, b->status) : FP_COMPARE(a->rank, b->rank);
}

bool findings_diff_compute(const struct selection *old, const struct selection *new, struct findings_diff *diff)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings fingerprints = {0};
	findings_collect(old, NULL, &diff->sides[OLD]);
	findings_collect(new, NULL, &diff->sides[NEW]);
	if (!diff->sides[OLD].run_count || !diff->sides[NEW].run_count)
		return false;
	for (int side = NEW; side >= OLD; side--)
		FP_EACH (finding, &diff->sides[side].all) {
			uint32_t number = fp_strings_id(&fingerprints, finding->fingerprint.text);
			if (number > diff->changes.count)
				FP_PUSH(&diff->changes, (struct finding_change){.finding = finding, .rank = number});
			struct finding_change *change = &diff->changes.items[number - 1];
			change->bytes[side] += finding->own_bytes;
			change->count[side] += finding->count;
			change->records[side]++;
		}
	for (enum side side = OLD; side < SIDES; side++) {
		diff->bundles[side] = count_checked_bundles(side == OLD ? old : new);
		diff->lost_bytes[side] = diff->sides[side].lost_bytes / diff->bundles[side];
		FP_EACH (change, &diff->changes) {
			change->bytes[side] /= diff->bundles[side];
			change->count[side] /= diff->bundles[side];
		}
	}
	FP_EACH (change, &diff->changes) {
		change->status = status_of(change);
		diff->with_status[change->status]++;
	}
	FP_SORT(&diff->changes, compare_statuses);
	return true;
}

void findings_diff_deinit(struct findings_diff *diff)
{
	findings_deinit(&diff->sides[OLD]);
	findings_deinit(&diff->sides[NEW]);
	FP_ARRAY_FREE(&diff->changes);
}

static bool is_allocator_wrapper(const char *name)
{
	return strcasestr(name, "alloc") || strstr(name, "strdup") || strstr(name, "operator new");
}

static const char *site_of(struct heap_diff *diff, const stack_frames *frames)
{
	const char *site = NULL;
	FP_EACH (frame, frames) {
		if (!frame->function || *frame->function == '[' || !frame_is_own(frame))
			continue;
		// An inlined copy has a bare name where the function itself has a whole one.
		FP_AUTO_FREE char *name = bare_name(frame->function);
		if (!is_allocator_wrapper(name))
			return fp_intern(&diff->names, name);
		site = site ? site : fp_intern(&diff->names, name);
	}
	return site;
}

static bool add_peak(struct heap_diff *diff, const struct selection *selection, enum side side,
					 struct fp_map *site_by_name)
{
	FP_AUTO_FREE heap_runs runs = {0};
	FP_AUTO_FREE stack_frames frames = {0};
	FP_AUTO(heap_deinit) struct heap heap = {0};
	heap_list_runs(selection, &runs);
	if (runs.count)
		heap_load(selection->profile, runs.items[0].run, &heap);
	const struct heap_snapshot *peak = runs.count ? heap_main_snapshot(&heap) : NULL;
	if (!peak)
		return false;
	diff->peak[side] = peak->heap;
	FP_EACH (allocation, &peak->allocations) {
		stack_expand(selection->profile, allocation->stack, &frames);
		const char *function = site_of(diff, &frames);
		uint32_t *number = fp_map_at(site_by_name, (uintptr_t)function, 0);
		if (!*number) {
			FP_PUSH(&diff->sites, (struct site_change){.function = function});
			*number = (uint32_t)diff->sites.count;
		}
		diff->sites.items[*number - 1].bytes[side] += allocation->bytes;
	}
	return true;
}

static int compare_growth(const void *left, const void *right)
{
	const struct site_change *a = left, *b = right;
	int order = FP_COMPARE((int64_t)(b->bytes[NEW] - b->bytes[OLD]), (int64_t)(a->bytes[NEW] - a->bytes[OLD]));
	return order ? order : text_compare(a->function, b->function);
}

bool heap_diff_compute(const struct selection *old, const struct selection *new, struct heap_diff *diff)
{
	FP_AUTO(fp_map_deinit) struct fp_map site_by_name = {0};
	if (!add_peak(diff, old, OLD, &site_by_name) || !add_peak(diff, new, NEW, &site_by_name))
		return false;
	FP_SORT(&diff->sites, compare_growth);
	return true;
}

void heap_diff_deinit(struct heap_diff *diff)
{
	FP_ARRAY_FREE(&diff->sites);
	fp_strings_deinit(&diff->names);
}
