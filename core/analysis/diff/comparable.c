// Makes private copies of the parts of a profile and a selection that a comparison restates.
#include "analysis/diff/comparable.h"

bool comparable_admits(const struct comparable *comparable, uint32_t stack)
{
	const struct profile *profile = comparable->original;
	if (!comparable->omits_kernel && !comparable->omits_user)
		return true;
	enum fp_module_kind kind = profile->modules.items[leaf_of(profile, stack)->module].kind;
	return kind == FP_MODULE_KERNEL || kind == FP_MODULE_KERNEL_MODULE ? !comparable->omits_kernel
																	   : !comparable->omits_user;
}

void comparable_drop_events(struct comparable *comparable)
{
	struct selection *selection = &comparable->selection;
	size_t kept = 0;
	selection->samples = selection->weight = 0;
	FP_EACH (cost, &selection->costs)
		if (selection->has_event[cost->event]) {
			selection->samples += cost->samples;
			selection->weight += cost->weight;
			selection->costs.items[kept++] = *cost;
		}
	selection->costs.count = kept;
}

void comparable_init(struct comparable *comparable, const struct selection *original)
{
	struct selection *selection = &comparable->selection;
	size_t event_count = original->profile->events.count;
	comparable->original = original->profile;
	*selection = *original;
	selection->has_event = memcpy(fp_alloc(event_count, sizeof(bool)), original->has_event, event_count * sizeof(bool));
	memset(&selection->costs, 0, sizeof(selection->costs));
	FP_EACH (cost, &original->costs)
		if (comparable_admits(comparable, cost->recorded_stack))
			FP_PUSH(&selection->costs, *cost);
	comparable_drop_events(comparable);
}

void comparable_rename(struct comparable *comparable, struct common_names *common, enum side side, bool is_flat)
{
	const struct profile *source = comparable->original;
	struct profile *profile = &comparable->profile;
	*profile = *source;
	memset(&profile->locations, 0, sizeof(profile->locations));
	memset(&profile->frames, 0, sizeof(profile->frames));
	comparable->selection.profile = profile;

	FP_AUTO(fp_map_deinit) struct fp_map renamed = {0};
	FP_EACH (location, &source->locations) {
		const char *function = physical_frame(source, location)->function;
		uint32_t *id = fp_map_at(&renamed, (uintptr_t)function, location->module);
		if (!*id)
			*id = fp_strings_find(common->strings, common_name(common, side, location->module, function));
		FP_PUSH(&profile->locations, (struct location){.first_frame = (uint32_t)profile->frames.count,
													   .frame_count = 1,
													   .kind = location->kind});
		FP_PUSH(&profile->frames, (struct frame){.function = fp_strings_text(common->strings, *id)});
	}
	if (!is_flat)
		return;
	memset(&profile->stacks, 0, sizeof(profile->stacks));
	FP_EACH (stack, &source->stacks)
		FP_PUSH(&profile->stacks, (struct stack){0, stack->location});
}

void comparable_deinit(struct comparable *comparable)
{
	if (comparable->original && comparable->profile.stacks.items != comparable->original->stacks.items)
		FP_ARRAY_FREE(&comparable->profile.stacks);
	FP_ARRAY_FREE(&comparable->profile.locations);
	FP_ARRAY_FREE(&comparable->profile.frames);
	FP_ARRAY_FREE(&comparable->selection.costs);
	free(comparable->selection.has_event);
}
