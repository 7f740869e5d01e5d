// Concludes on what holds the heap at its peak, in the largest heap profile.
#include "analysis/summary/sources.h"
#include "base/format.h"

#define STANDS_OUT 0.1

struct holder {
	struct stack_frame site;
	uint64_t bytes;
	struct heap_allocation largest;
};

typedef FP_ARRAY(struct holder) holder_list;

static int compare_holders(const void *left, const void *right)
{
	const struct holder *a = left, *b = right;
	return a->bytes != b->bytes ? FP_COMPARE(b->bytes, a->bytes) : FP_COMPARE(a->largest.stack, b->largest.stack);
}

static void find_holders(const struct profile *profile, const struct heap_snapshot *snapshot, holder_list *holders)
{
	FP_AUTO(fp_map_deinit) struct fp_map numbers = {0};
	FP_AUTO_FREE stack_frames frames = {0};
	FP_EACH (allocation, &snapshot->allocations) {
		stack_expand(profile, allocation->stack, &frames);
		const struct stack_frame *site = allocation_site(&frames);
		site = site ? site : frames.items;
		if (!frames.count || site->code == CODE_UNKNOWN || stack_is_dropped(profile, allocation->stack))
			continue;
		uint32_t *number =
			fp_map_at(&numbers, site->function ? (uintptr_t)site->function : site->address, site->module_id);
		struct holder *holder =
			*number && holders->items ? &holders->items[*number - 1] : FP_PUSH(holders, (struct holder){*site});
		*number = (uint32_t)(holder - holders->items) + 1;
		holder->bytes += allocation->bytes;
		if (allocation->bytes > holder->largest.bytes) {
			holder->largest = *allocation;
			holder->site = *site;
		}
	}
	FP_SORT(holders, compare_holders);
}

static bool is_already_named(const struct summary *summary, const struct stack_frame *site)
{
	FP_EACH (conclusion, &summary->conclusions)
		if (conclusion->kind == CONCLUSION_GROWTH && site->function &&
			text_equal(conclusion->site.function, site->function))
			return true;
	return false;
}

struct fp_error *conclude_on_heap_peak(struct summary *summary)
{
	if (!summary->heaps->count)
		return NULL;
	const struct profile *profile = summary->selection->profile;
	FP_AUTO(heap_deinit) struct heap heap = {0};
	FP_AUTO_FREE holder_list holders = {0};
	heap_load(profile, summary->heaps->items[0].run, &heap);
	const struct heap_snapshot *snapshot = heap_main_snapshot(&heap);
	if (!snapshot)
		return NULL;
	const char *kind = facts_get(&profile->runs.items[heap.run].facts, "heap_kind");
	const char *moment = snapshot == heap.peak                   ? " at its peak"
						 : text_equal(kind, FP_HEAP_KIND_MOMENT) ? ""
																 : " in its largest detailed snapshot";
	const char *which = summary->heaps->count > 1
							? summary_text(summary, ", in run %u, the largest of %zu", heap.run, summary->heaps->count)
							: "";
	const char *what = text_equal(kind, "pages") ? "mapped memory" : "heap";
	if (!snapshot->heap) {
		FP_PUSH(&summary->overview,
				summary_text(summary, "The profile records no heap%s%s%s", moment,
							 snapshot->stacks ? ", and stacks of " : "",
							 snapshot->stacks ? format_amount(snapshot->stacks, FP_UNIT_BYTES).text : ""));
		return NULL;
	}
	FP_PUSH(&summary->overview, summary_text(summary, "The %s held %s%s%s", what,
											 format_amount(snapshot->heap, FP_UNIT_BYTES).text, moment, which));
	find_holders(profile, snapshot, &holders);
	if (!holders.count)
		FP_PUSH(&summary->overview, (const char *)"Nothing shows which functions allocated it");
	FP_EACH (holder, &holders) {
		double share = FP_MIN((double)holder->bytes / (double)snapshot->heap, 1);
		if (share < STANDS_OUT && holder == holders.items)
			FP_PUSH(&summary->overview, summary_text(summary, "No function stands out there: the largest holds %s",
													 format_percent(share).text));
		if (share < STANDS_OUT)
			break;
		if (is_already_named(summary, &holder->site))
			continue;
		struct conclusion *conclusion = summary_add(
			summary, CONCLUSION_HEAP,
			summary_text(summary, "%s of the %s%s, %s, was allocated in %s", format_percent(share).text, what, moment,
						 format_amount(holder->bytes, FP_UNIT_BYTES).text, summary_place(summary, &holder->site)));
		conclusion->site = holder->site;
		conclusion->stack = stack_shown(profile, holder->largest.stack);
		conclusion->share = share;
		conclusion->path_share = (double)holder->largest.bytes / (double)holder->bytes;
		conclusion->run = heap.run;
		conclusion->next = suggested_command(summary, "heap", NULL);
	}
	return NULL;
}
