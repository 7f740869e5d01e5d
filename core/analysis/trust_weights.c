// Sums the unnamed and truncated weight per module, in one backward pass over the stacks.
#include "analysis/trust_weights.h"

#include "analysis/frames/own_code.h"
#include "index/read/crash_records.h"
#include "index/read/finding_records.h"

#define LOOK_AHEAD 12

static void note_location(struct trust_weights *all, const struct location *location)
{
	struct module_weights *module = &all->modules[location->module];
	const char *file = physical_frame(all->selection->profile, location)->file;
	module->is_on_stacks = true;
	module->is_go = module->is_go || (file && ends_with(file, ".go"));
	if (location->kind != FP_AT_RUN_TIME ||
		all->selection->profile->modules.items[location->module].kind != FP_MODULE_FILE)
		return;
	module->has_inferred_address |= location->has_elf_address;
	module->lacks_address |= !location->has_elf_address && !physical_frame(all->selection->profile, location)->function;
}

static void weigh_finding_stack(void *context, int64_t finding, uint32_t run, uint32_t thread, uint32_t stack)
{
	struct trust_weights *all = context;
	const struct profile *profile = all->selection->profile;
	if (!all->selection->has_run[run] || !all->selection->has_thread[thread])
		return;
	all->has_findings = true;
	for (; stack; stack = profile->stacks.items[stack].parent) {
		const struct location *location = leaf_of(profile, stack);
		struct module_weights *module = &all->modules[location->module];
		note_location(all, location);
		if (!location->module || physical_frame(profile, location)->function || module->last_finding == finding)
			continue;
		module->last_finding = finding;
		module->unnamed_findings++;
	}
}

// Most findings have no weight, yet each needs names for its frames. Unnamed frames inside the runtime do not count.
static void weigh_findings(struct trust_weights *all)
{
	const struct profile *profile = all->selection->profile;
	read_finding_stacks(profile, weigh_finding_stack, all);
	for (size_t id = 1; id < profile->modules.count; id++)
		if (all->modules[id].unnamed_findings && is_runtime_module(&profile->modules.items[id]))
			all->modules[id].unnamed_findings = 0;
}

// What lies above main is of no interest, and a log never has callers.
static void weigh_crash_stack(struct trust_weights *all, const struct crash_record *record, size_t thread)
{
	const struct profile *profile = all->selection->profile;
	uint32_t last_module = 0;
	for (uint32_t stack = record->threads.items[thread].stack; stack; stack = profile->stacks.items[stack].parent) {
		const struct location *location = leaf_of(profile, stack);
		const char *function = physical_frame(profile, location)->function;
		struct module_weights *module = &all->modules[location->module];
		if (location->kind == FP_AT_CUT && location->address < TRUNCATION_KINDS && !record->details.log_line) {
			__auto_type cuts = &all->crash_cuts[location->address];
			cuts->module = !thread || !cuts->crashed_threads ? last_module : cuts->module;
			*(thread ? &cuts->other_threads : &cuts->crashed_threads) += 1;
			return;
		}
		last_module = location->module;
		module->is_on_stacks |= location->kind != FP_AT_NOWHERE;
		if (text_equal(function, "main"))
			return;
		if (!location->module || function || module->last_crash == all->crashes ||
			is_runtime_module(&profile->modules.items[location->module]))
			continue;
		module->last_crash = all->crashes;
		module->unnamed_crashes++;
	}
}

static void weigh_crash(void *context, struct crash_record *record)
{
	struct trust_weights *all = context;
	all->crashes += all->selection->has_run[record->run];
	for (size_t thread = 0; all->selection->has_run[record->run] && thread < record->threads.count; thread++)
		weigh_crash_stack(all, record, thread);
	FP_ARRAY_FREE(&record->threads);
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
		if (all->selection->is_summed[cost->event]) {
			through[cost->recorded_stack] += cost->weight;
			locations[profile->stacks.items[cost->recorded_stack].location].self += cost->weight;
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
	FP_AUTO(fp_strings_deinit) struct fp_strings strings = {0};
	read_crashes(selection->profile, &strings, weigh_crash, &all);
	return all;
}
