// Selects each side again with only its own frames, and compares those selections like any others.
#include "analysis/diff/own_diff.h"

#include "analysis/cost/charged_calls.h"
#include "analysis/frames/names.h"

// A function that is inlined into several others is a small helper. Its cost says which of them changed.
static void find_helpers(const struct profile *profile, struct fp_strings *helpers)
{
	FP_AUTO(fp_map_deinit) struct fp_map first_host = {0};
	FP_EACH (location, &profile->locations)
		for (uint32_t depth = 1; depth < location->frame_count; depth++) {
			const char *function = profile->frames.items[location->first_frame + depth - 1].function;
			uint32_t host = location->first_frame + location->frame_count - 1;
			uint32_t *first = fp_map_at(&first_host, (uintptr_t)function, 0);
			*first = *first ? *first : host;
			if (profile->frames.items[*first].function != profile->frames.items[host].function)
				fp_strings_id(helpers, function);
		}
}

// The profile's arrays are borrowed, so no filter may be applied after this.
static struct fp_error *select_through(const struct profile *profile, struct stack_map map, const struct filter *filter,
									   struct filtered_side *side)
{
	side->profile = *profile;
	side->profile.stack_map = map;
	return selection_make(&side->profile, filter, &side->selection);
}

static void replace_costs(struct filtered_side *side, const cost_list *charged)
{
	side->selection.has_charged_calls = true;
	side->selection.costs.count = 0;
	FP_EACH (cost, charged)
		FP_PUSH(&side->selection.costs, *cost)->stack = stack_shown(&side->profile, cost->recorded_stack);
}

static void filtered_side_deinit(struct filtered_side *side)
{
	selection_deinit(&side->selection);
	stack_map_deinit(&side->profile.stack_map);
}

static void number_sites(struct own_diff *diff, enum side side)
{
	const struct hot_sites *sites = &diff->sites[side];
	for (size_t i = sites->all.count; i--;) {
		const char *function = sites->all.items[i].frame.function;
		if (!function || sites->all.items[i].is_whole_kernel)
			continue;
		FP_AUTO_FREE char *canonical = canonical_name(function);
		FP_AUTO_FREE char *name = short_name(canonical);
		*fp_map_at(&diff->site_numbers, (uintptr_t)fp_intern(&diff->costs.names, name), side) = (uint32_t)i + 1;
	}
}

struct fp_error *own_diff_compute(struct profile *const profiles[SIDES],
								  const struct selection *const selections[SIDES], const struct frame_filter *frames,
								  struct cost_diff_options options, struct own_diff *diff)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings helpers = {0};
	find_helpers(profiles[OLD], &helpers);
	find_helpers(profiles[NEW], &helpers);
	struct frame_filter without_helpers = *frames, own_only = *frames;
	without_helpers.hidden_functions = own_only.hidden_functions = &helpers;
	own_only.is_by_own_function = true;
	for (enum side side = OLD; side < SIDES; side++) {
		struct stack_map *whole = &diff->whole[side].profile.stack_map, *own = &diff->own[side].profile.stack_map;
		FP_AUTO_FREE cost_list charged = {0};
		if (can_charge_calls(selections[side])) {
			charge_calls(profiles[side], selections[side], &charged);
			profiles[side]->recorded_stack_count = profiles[side]->stacks.count;
		}
		frame_filter_apply(profiles[side], &without_helpers, whole);
		frame_filter_apply(profiles[side], &own_only, own);
		FP_TRY(select_through(profiles[side], *whole, &selections[side]->filter, &diff->whole[side]));
		FP_TRY(select_through(profiles[side], *own, &selections[side]->filter, &diff->own[side]));
		if (charged.count) {
			replace_costs(&diff->whole[side], &charged);
			replace_costs(&diff->own[side], &charged);
		}
		hot_sites_find(&diff->whole[side].selection, NULL, &diff->sites[side]);
	}
	options.uses_short_names = true;
	FP_TRY(cost_diff_compute((const struct selection *const[]){&diff->own[OLD].selection, &diff->own[NEW].selection},
							 options, &diff->costs));
	number_sites(diff, OLD);
	number_sites(diff, NEW);
	return NULL;
}

const struct hot_site *own_diff_site(const struct own_diff *diff, const struct function_change *change)
{
	enum side side = change->self[NEW] >= change->self[OLD] ? NEW : OLD;
	uint32_t number = fp_map_get(&diff->site_numbers, (uintptr_t)change->function, side);
	return number ? &diff->sites[side].all.items[number - 1] : NULL;
}

void own_diff_deinit(struct own_diff *diff)
{
	cost_diff_deinit(&diff->costs);
	fp_map_deinit(&diff->site_numbers);
	for (enum side side = OLD; side < SIDES; side++) {
		hot_sites_deinit(&diff->sites[side]);
		filtered_side_deinit(&diff->whole[side]);
		filtered_side_deinit(&diff->own[side]);
	}
}
