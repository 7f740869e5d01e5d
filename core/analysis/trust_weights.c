// Sums the unnamed and truncated weight per module, in one backward pass over the stacks.
#include "analysis/trust_weights.h"

#include "analysis/stack_frames.h"

#define LOOK_AHEAD 12

static void note_location(struct trust_weights *all, const struct location *location)
{
	struct module_weights *module = &all->modules[location->module];
	module->is_on_stacks = true;
	if (location->kind != FP_AT_RUN_TIME ||
		all->selection->profile->modules.items[location->module].kind != FP_MODULE_FILE)
		return;
	module->has_inferred_address |= location->has_elf_address;
	module->lacks_address |= !location->has_elf_address && !physical_frame(all->selection->profile, location)->function;
}

// Most findings have no weight, yet each needs names for its frames. Unnamed frames inside the runtime do not count.
static void weigh_findings(struct trust_weights *all)
{
	const struct selection *selection = all->selection;
	const struct profile *profile = all->selection->profile;
	FOR_EACH_ROW (
		row, profile->db,
		"SELECT id, run_id, thread_id, stack_id FROM finding JOIN finding_stack ON finding_id = id ORDER BY id") {
		if (!selection->has_run[PROFILE_ID(&profile->runs, row_int(row, 1))] ||
			!selection->has_thread[PROFILE_ID(&profile->threads, row_int(row, 2))])
			continue;
		all->has_findings = true;
		for (uint32_t id = PROFILE_ID(&profile->stacks, row_int(row, 3)); id; id = profile->stacks.items[id].parent) {
			const struct location *location = leaf_of(profile, id);
			struct module_weights *module = &all->modules[location->module];
			note_location(all, location);
			if (!location->module || physical_frame(profile, location)->function ||
				module->last_finding == row_int(row, 0))
				continue;
			module->last_finding = row_int(row, 0);
			module->unnamed_findings++;
		}
	}
	for (size_t id = 1; id < profile->modules.count; id++)
		if (all->modules[id].unnamed_findings && is_runtime_module(profile->modules.items[id].path))
			all->modules[id].unnamed_findings = 0;
}

struct location_weights {
	uint64_t self, entered; // from another module
	bool is_on_stacks;
};

static void weigh_location(struct trust_weights *all, const struct location *location, struct location_weights weights)
{
	struct module_weights *module = &all->modules[location->module];
	module->self += weights.self;
	if (!physical_frame(all->selection->profile, location)->function) {
		module->unnamed_self += weights.self;
		module->unnamed_callers += location->is_caller ? weights.entered : 0;
	}
	if (weights.is_on_stacks) {
		module->lacks_segments |= location->kind != FP_AT_RUN_TIME && !location->has_elf_address;
		note_location(all, location);
	}
}

static void weigh_stacks(struct trust_weights *all)
{
	const struct profile *profile = all->selection->profile;
	FP_AUTO_FREE uint64_t *through = fp_alloc(profile->stacks.count, sizeof(uint64_t));
	FP_AUTO_FREE struct location_weights *locations = fp_alloc(profile->locations.count, sizeof(*locations));
	FP_EACH (cost, &all->selection->costs)
		if (profile->events.items[cost->event].name == all->selection->event) {
			through[cost->stack] += cost->weight;
			locations[profile->stacks.items[cost->stack].location].self += cost->weight;
		}
	for (uint32_t id = (uint32_t)profile->stacks.count; --id;) {
		if (!through[id])
			continue;
		if (id > LOOK_AHEAD) {
			__builtin_prefetch(&through[profile->stacks.items[id - LOOK_AHEAD].parent], 1);
			__builtin_prefetch(&profile->stacks.items[profile->stacks.items[id - LOOK_AHEAD].parent]);
		}
		struct stack stack = profile->stacks.items[id];
		const struct location *location = leaf_of(profile, id), *caller = leaf_of(profile, stack.parent);
		through[stack.parent] += through[id];
		locations[stack.location].is_on_stacks = true;
		locations[stack.location].entered += caller->module != location->module ? through[id] : 0;
		if (caller->kind == FP_AT_CUT && caller->address && caller->address < TRUNCATION_KINDS) {
			all->cut[caller->address] += through[id];
			all->modules[location->module].truncated_here[caller->address] += through[id];
		}
	}
	for (size_t id = 0; id < profile->locations.count; id++)
		weigh_location(all, &profile->locations.items[id], locations[id]);
}

struct trust_weights trust_weigh(const struct selection *selection)
{
	struct trust_weights all = {selection, fp_alloc(selection->profile->modules.count, sizeof(struct module_weights))};
	weigh_stacks(&all);
	weigh_findings(&all);
	return all;
}
