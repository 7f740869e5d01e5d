// Finds each stack's site once, and compares snapshots site by site.
#include "analysis/heap/sites.h"

static struct stack_frame site_frame(const struct profile *profile, uint32_t stack)
{
	FP_AUTO_FREE stack_frames frames = {0};
	stack_expand(profile, stack, &frames);
	const struct stack_frame *site = allocation_site(&frames);
	return site ? *site : frames.count ? frames.items[0] : (struct stack_frame){0};
}

uint32_t heap_site_of(struct heap_sites *sites, uint32_t stack)
{
	uint32_t *known = fp_map_at(&sites->by_stack, stack, 0);
	if (*known)
		return *known - 1;
	struct stack_frame site = site_frame(sites->profile, stack);
	// Without a line, each call in a function is a site of its own, as it would be with lines.
	uint32_t *line = fp_map_at(&sites->lines, site.line ? (uintptr_t)site.file : site.address,
							   site.line ? site.line << 1 | 1 : site.module_id << 1);
	*line = *line ? *line : (uint32_t)sites->lines.count;
	uint32_t *number = fp_map_at(&sites->by_place, (uintptr_t)site.function, *line);
	if (!*number) {
		FP_PUSH(&sites->frames, site);
		*number = (uint32_t)sites->frames.count;
	}
	*known = *number;
	return *number - 1;
}

void heap_sites_deinit(struct heap_sites *sites)
{
	FP_ARRAY_FREE(&sites->frames);
	fp_map_deinit(&sites->by_stack);
	fp_map_deinit(&sites->by_place);
	fp_map_deinit(&sites->lines);
}

static int compare_gains(const void *left, const void *right)
{
	const struct site_difference *a = left, *b = right;
	int order = FP_COMPARE((int64_t)(b->after - b->before), (int64_t)(a->after - a->before));
	order = order ? order : text_compare(a->site.function, b->site.function);
	return order ? order : FP_COMPARE(a->site.address, b->site.address);
}

static void add_bytes(struct heap_sites *sites, const struct heap_snapshot *snapshot, bool is_after,
					  site_differences *all)
{
	FP_EACH (allocation, &snapshot->allocations) {
		if (stack_is_dropped(sites->profile, allocation->stack))
			continue;
		uint32_t site = heap_site_of(sites, allocation->stack);
		FP_RESIZE(all, sites->frames.count);
		all->items[site].site = sites->frames.items[site];
		*(is_after ? &all->items[site].after : &all->items[site].before) += allocation->bytes;
	}
}

void heap_compare_snapshots(const struct heap *heap, const struct heap_snapshot *before,
							const struct heap_snapshot *after, site_differences *differences)
{
	FP_AUTO(heap_sites_deinit) struct heap_sites sites = {heap->profile};
	FP_AUTO_FREE site_differences all = {0};
	add_bytes(&sites, before, false, &all);
	add_bytes(&sites, after, true, &all);
	FP_EACH (difference, &all)
		if (difference->before != difference->after)
			FP_PUSH(differences, *difference);
	FP_SORT(differences, compare_gains);
}
