// Sums each side's peak by allocation site. A site that one side lacks counts as zero there only if it cannot be hiding
// in that side's bytes without a name, or in those below the tool's threshold.
#include "analysis/diff/heap_diff.h"

#include "analysis/findings/coverage.h"
#include "analysis/frames/names.h"
#include "analysis/frames/stack_frames.h"
#include "analysis/heap/heap.h"

// The default share of the peak below which a heap profiler merges sites.
#define THRESHOLD_SHARE 0.01
// A site may be hiding in unnamed bytes of this share of its size.
#define HIDING_SHARE 0.5

struct peak {
	struct heap heap;
	const struct heap_snapshot *snapshot; // NULL if there is none
	const char *kind;                     // the run's fact "heap_kind"
	uint64_t unnamed_bytes, merged_bytes;
};

static void load_peak(const struct selection *selection, struct fleet *fleet, struct peak *peak)
{
	FP_AUTO_FREE heap_runs runs = {0};
	FP_AUTO_FREE bool *has_heap = fp_alloc(selection->profile->runs.count, sizeof(bool));
	heap_list_runs(selection, &runs);
	FP_EACH (run, &runs)
		has_heap[run->run] = true;
	fleet_init(fleet, selection->profile, has_heap, false);
	FP_EACH (run, &runs) {
		struct recording *recording = fleet_recording(fleet, run->run);
		if (recording)
			recording->amount = FP_MAX(recording->amount, (double)run->largest);
	}
	fleet_find_outliers(fleet);
	// The largest comes first.
	FP_EACH (run, &runs)
		if (fleet_counts(fleet, run->run)) {
			heap_load(selection->profile, run->run, &peak->heap);
			peak->snapshot = heap_main_snapshot(&peak->heap);
			peak->kind = facts_get(&selection->profile->runs.items[run->run].facts, "heap_kind");
			break;
		}
}

// A file that is truncated before its marked peak, or a report of one moment, does not show how large the heap grew.
static bool shows_peak(const struct selection *selection, const struct peak *peak)
{
	FP_AUTO_FREE struct run_coverage *coverage = coverage_of(selection);
	return peak->snapshot && !text_equal(peak->kind, FP_HEAP_KIND_MOMENT) &&
		   (peak->heap.peak || coverage[peak->heap.run].is_whole);
}

// Returns NULL if there is no site, and then sets `is_unnamed` if that is for lack of a name.
static const char *site_of(struct heap_diff *diff, stack_frames *frames, bool with_inlines, bool *is_unnamed)
{
	size_t kept = 0;
	FP_EACH (frame, frames) {
		*is_unnamed |= !frame->function;
		if (with_inlines || !frame->is_inlined)
			frames->items[kept++] = *frame;
	}
	frames->count = kept;
	const struct stack_frame *site = allocation_site(frames);
	if (!site || site->code != CODE_OWN || !site->function)
		return NULL;
	// An inlined copy has a bare name where the function itself has a whole one.
	FP_AUTO_FREE char *name = bare_name(site->function);
	return fp_intern(&diff->names, name);
}

static bool has_lines(const struct peak *peak, stack_frames *frames)
{
	FP_EACH (allocation, &peak->snapshot->allocations) {
		stack_expand(peak->heap.profile, allocation->stack, frames);
		FP_EACH (frame, frames)
			if (frame->line && frame_is_own(frame))
				return true;
	}
	return false;
}

static void add_sites(struct heap_diff *diff, struct peak peaks[SIDES])
{
	FP_AUTO(fp_map_deinit) struct fp_map site_by_name = {0};
	FP_AUTO_FREE stack_frames frames = {0};
	// Only a side with lines knows its inlined functions.
	bool with_inlines = has_lines(&peaks[OLD], &frames) == has_lines(&peaks[NEW], &frames);
	for (enum side side = OLD; side < SIDES; side++)
		FP_EACH (allocation, &peaks[side].snapshot->allocations) {
			bool is_unnamed = false;
			if (stack_is_dropped(peaks[side].heap.profile, allocation->stack))
				continue;
			stack_expand(peaks[side].heap.profile, allocation->stack, &frames);
			const char *function = site_of(diff, &frames, with_inlines, &is_unnamed);
			if (!function)
				*(is_unnamed ? &peaks[side].unnamed_bytes : &peaks[side].merged_bytes) += allocation->bytes;
			uint32_t *number = fp_map_at(&site_by_name, (uintptr_t)function, 0);
			if (!*number) {
				FP_PUSH(&diff->sites, (struct site_change){.function = function});
				*number = (uint32_t)diff->sites.count;
			}
			diff->sites.items[*number - 1].bytes[side] += allocation->bytes;
		}
}

static bool may_hide(const struct peak *peak, uint64_t bytes)
{
	return !peak->snapshot->is_detailed || (double)peak->unnamed_bytes >= HIDING_SHARE * (double)bytes ||
		   (peak->merged_bytes >= bytes && (double)bytes <= THRESHOLD_SHARE * (double)peak->snapshot->heap);
}

static void mark_hidden_sites(struct heap_diff *diff, const struct peak *peak, enum side side)
{
	bool hides_any = false;
	FP_EACH (site, &diff->sites) {
		uint64_t elsewhere = site->bytes[other_side(side)];
		if (site->function && !site->bytes[side] && elsewhere && may_hide(peak, elsewhere)) {
			site->bytes[side] = NOT_MEASURED;
			hides_any = true;
		}
	}
	// The bytes without a site then stand for different things on the two sides.
	FP_EACH (site, &diff->sites)
		if (!site->function && !peak->snapshot->is_detailed)
			site->bytes[side] = NOT_MEASURED;
		else if (!site->function && hides_any && peak->unnamed_bytes)
			site->bytes[other_side(side)] = NOT_MEASURED;
}

static int64_t sorting_size(const struct site_change *site)
{
	return (int64_t)(both_measured(site->bytes) ? site->bytes[NEW] - site->bytes[OLD]
												: FP_MIN(site->bytes[OLD], site->bytes[NEW]));
}

static int compare_growth(const void *left, const void *right)
{
	const struct site_change *a = left, *b = right;
	int order = FP_COMPARE(both_measured(b->bytes), both_measured(a->bytes));
	order = order ? order : FP_COMPARE(sorting_size(b), sorting_size(a));
	return order ? order : text_compare(a->function, b->function);
}

bool heap_diff_compute(const struct selection *const selections[SIDES], struct heap_diff *diff)
{
	struct peak peaks[SIDES] = {0};
	for (enum side side = OLD; side < SIDES; side++) {
		load_peak(selections[side], &diff->fleets[side], &peaks[side]);
		diff->has_profile[side] = peaks[side].heap.profile != NULL;
		diff->peak[side] = shows_peak(selections[side], &peaks[side]) ? peaks[side].snapshot->heap : NOT_MEASURED;
	}
	if (diff->has_profile[OLD] && diff->has_profile[NEW] && peaks[OLD].snapshot && peaks[NEW].snapshot) {
		diff->measures_differ = text_compare(peaks[OLD].kind, peaks[NEW].kind) != 0;
		bool are_moments = text_equal(peaks[OLD].kind, FP_HEAP_KIND_MOMENT);
		if (!diff->measures_differ && (both_measured(diff->peak) || are_moments)) {
			add_sites(diff, peaks);
			mark_hidden_sites(diff, &peaks[OLD], OLD);
			mark_hidden_sites(diff, &peaks[NEW], NEW);
			FP_SORT(&diff->sites, compare_growth);
		}
	}
	if (diff->measures_differ && both_measured(diff->peak))
		diff->peak[NEW] = NOT_MEASURED;
	heap_deinit(&peaks[OLD].heap);
	heap_deinit(&peaks[NEW].heap);
	return diff->has_profile[OLD] && diff->has_profile[NEW];
}

void heap_diff_deinit(struct heap_diff *diff)
{
	fleet_deinit(&diff->fleets[OLD]);
	fleet_deinit(&diff->fleets[NEW]);
	FP_ARRAY_FREE(&diff->sites);
	fp_strings_deinit(&diff->names);
}
