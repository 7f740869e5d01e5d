// A call's inclusive cost is exact, but holds any own code that the library calls back. The file does not say for which
// caller that ran, so each call of a library function is taken to have the same share of it, as in gprof.
#include "analysis/cost/charged_calls.h"

#include "analysis/frames/own_code.h"

#include <math.h>

// Each round carries the shares at least one call further.
#define ROUNDS 64

struct function {
	uint32_t own_location; // one that has no line; 0 unless the function is own
	double self, library_self, incoming, outgoing;
	double in_library; // the share of its inclusive cost that is not own code called back
	double unowned;    // the share that runs under no own function
	double sum;        // of the present round
};

struct call {
	struct cost cost;
	uint32_t from, to; // locations
};

struct charging {
	struct profile *profile;
	const struct selection *selection;
	FP_ARRAY(struct function) functions;
	FP_ARRAY(struct call) calls;
	uint32_t *function_at, *stack_at; // by location
	bool *is_own_at;
};

bool can_charge_calls(const struct selection *selection)
{
	return (selection->flags & FP_EVENT_CALLS) && !selection->profile->stack_map.drops_stacks &&
		   !selection->filter.by_samples && !selection_has_callers(selection);
}

static struct function *function_at(const struct charging *charging, uint32_t location)
{
	return &charging->functions.items[charging->function_at[location]];
}

static uint32_t add_location_without_line(struct profile *profile, struct location location)
{
	struct frame frame = *physical_frame(profile, &location);
	frame.line = 0;
	location.first_frame = (uint32_t)profile->frames.count;
	location.frame_count = 1;
	FP_PUSH(&profile->frames, frame);
	FP_PUSH(&profile->locations, location);
	return (uint32_t)profile->locations.count - 1;
}

static bool is_own_frame(const struct profile *profile, const struct location *location, uint32_t depth)
{
	return code_of_frame(profile, location, depth) == CODE_OWN;
}

static void find_functions(struct charging *charging)
{
	struct profile *profile = charging->profile;
	FP_AUTO(fp_map_deinit) struct fp_map numbers = {0};
	for (uint32_t id = 0, count = (uint32_t)profile->locations.count; id < count; id++) {
		struct location location = profile->locations.items[id];
		uint32_t *number =
			fp_map_at(&numbers, (uintptr_t)frame_title(physical_frame(profile, &location)), location.module);
		if (!*number) {
			FP_PUSH(&charging->functions, (struct function){.in_library = 1});
			*number = (uint32_t)charging->functions.count;
		}
		charging->function_at[id] = *number - 1;
		for (uint32_t depth = 0; depth < location.frame_count; depth++)
			charging->is_own_at[id] |= is_own_frame(profile, &location, depth);
		struct function *function = function_at(charging, id);
		if (!function->own_location && is_own_frame(profile, &location, location.frame_count - 1))
			function->own_location = add_location_without_line(profile, location);
	}
}

// Returns the location that bears the cost at this one, or 0 in a library. Code that was inlined from a library's
// header has that header's file under the own function's name.
static uint32_t own_location(const struct charging *charging, uint32_t location)
{
	return charging->is_own_at[location] ? location : function_at(charging, location)->own_location;
}

static uint32_t location_of(const struct charging *charging, const struct cost *cost)
{
	return charging->profile->stacks.items[cost->recorded_stack].location;
}

static void take_call(void *context, const struct arc_row *arc)
{
	struct charging *charging = context;
	const struct selection *selection = charging->selection;
	const struct location *first = charging->profile->locations.items;
	struct call call = {arc->cost, (uint32_t)(arc->caller - first), (uint32_t)(arc->callee - first)};
	struct function *caller = function_at(charging, call.from), *callee = function_at(charging, call.to);
	if (!selection->is_summed[call.cost.event] || !call.cost.weight || caller == callee ||
		!selection_admits(selection, call.cost.event, call.cost.thread, call.cost.cpu))
		return;
	caller->outgoing += (double)call.cost.weight;
	callee->incoming += (double)call.cost.weight;
	if (!callee->own_location)
		FP_PUSH(&charging->calls, call);
}

static double library_cost(const struct charging *charging, const struct call *call)
{
	return (double)call->cost.weight * function_at(charging, call->to)->in_library;
}

static void spread_library_shares(struct charging *charging)
{
	FP_EACH (function, &charging->functions)
		function->sum = function->library_self;
	FP_EACH (call, &charging->calls)
		if (!own_location(charging, call->from))
			function_at(charging, call->from)->sum += library_cost(charging, call);
	FP_EACH (function, &charging->functions)
		if (function->self + function->outgoing > 0)
			function->in_library = function->sum / (function->self + function->outgoing);
}

static void spread_unowned_shares(struct charging *charging)
{
	FP_EACH (function, &charging->functions)
		function->sum = 0;
	FP_EACH (call, &charging->calls)
		if (!own_location(charging, call->from))
			function_at(charging, call->to)->sum +=
				(double)call->cost.weight * function_at(charging, call->from)->unowned;
	FP_EACH (function, &charging->functions)
		function->unowned = function->incoming > 0 ? function->sum / function->incoming : 1;
}

static uint32_t add_stack(struct profile *profile, uint32_t parent, uint32_t location)
{
	FP_PUSH(&profile->stacks, (struct stack){parent, location});
	return (uint32_t)profile->stacks.count - 1;
}

static uint32_t stack_at(struct charging *charging, uint32_t location)
{
	uint32_t *stack = &charging->stack_at[location];
	return *stack = *stack ? *stack : add_stack(charging->profile, 0, location);
}

static void add_cost(cost_list *costs, struct cost cost, uint32_t stack, uint64_t weight)
{
	cost.stack = cost.recorded_stack = stack;
	cost.weight = weight;
	if (weight)
		FP_PUSH(costs, cost);
}

// Returns what is left of `budget`, the self cost of all library code.
static uint64_t add_calls(struct charging *charging, uint64_t budget, cost_list *costs)
{
	double claimed = 0;
	FP_EACH (call, &charging->calls)
		claimed += own_location(charging, call->from) ? library_cost(charging, call) : 0;
	double scale = claimed > (double)budget ? (double)budget / claimed : 1;
	FP_EACH (call, &charging->calls) {
		uint32_t site = own_location(charging, call->from);
		if (!site)
			continue;
		uint64_t weight = FP_MIN((uint64_t)llround(library_cost(charging, call) * scale), budget);
		call->cost.samples = 0;
		add_cost(costs, call->cost, add_stack(charging->profile, stack_at(charging, site), call->to), weight);
		budget -= weight;
	}
	return budget;
}

// What no own function caused, such as the loader's work, stays where it was counted.
static void add_unowned(const struct charging *charging, uint64_t rest, cost_list *costs)
{
	double estimate = 0, whole = 0, so_far = 0;
	FP_EACH (function, &charging->functions) {
		estimate += function->library_self * function->unowned;
		whole += function->library_self;
	}
	uint64_t given = 0;
	FP_EACH (cost, &charging->selection->costs) {
		uint32_t location = location_of(charging, cost);
		if (!charging->selection->is_summed[cost->event] || own_location(charging, location) || !cost->weight)
			continue;
		so_far +=
			(double)cost->weight * (estimate > 0 ? function_at(charging, location)->unowned / estimate : 1 / whole);
		uint64_t due = FP_MIN((uint64_t)llround(so_far * (double)rest), rest);
		if (due > given)
			FP_PUSH(costs, *cost)->weight = due - given;
		given = due;
	}
}

void charge_calls(struct profile *profile, const struct selection *selection, cost_list *costs)
{
	// Each function may add a location.
	size_t most_locations = 2 * profile->locations.count;
	FP_AUTO_FREE uint32_t *functions = fp_alloc(most_locations, sizeof(uint32_t));
	FP_AUTO_FREE uint32_t *stacks = fp_alloc(most_locations, sizeof(uint32_t));
	FP_AUTO_FREE bool *is_own = fp_alloc(most_locations, sizeof(bool));
	struct charging charging = {profile, selection, .function_at = functions, .stack_at = stacks, .is_own_at = is_own};
	find_functions(&charging);
	read_arcs(profile, take_call, &charging);
	uint64_t in_libraries = 0;
	FP_EACH (cost, &selection->costs) {
		if (!selection->is_summed[cost->event])
			continue;
		uint32_t location = location_of(&charging, cost), site = own_location(&charging, location);
		function_at(&charging, location)->self += (double)cost->weight;
		stacks[location] = cost->recorded_stack;
		if (site) {
			add_cost(costs, *cost, stack_at(&charging, site), cost->weight);
		} else {
			function_at(&charging, location)->library_self += (double)cost->weight;
			in_libraries += cost->weight;
		}
	}
	for (int round = 0; round < ROUNDS; round++) {
		spread_library_shares(&charging);
		spread_unowned_shares(&charging);
	}
	add_unowned(&charging, add_calls(&charging, in_libraries, costs), costs);
	FP_ARRAY_FREE(&charging.functions);
	FP_ARRAY_FREE(&charging.calls);
}

#define COPY_ARRAY(copy, original) \
	do { \
		memset((copy), 0, sizeof(*(copy))); \
		FP_EACH (item, (original)) \
			FP_PUSH((copy), *item); \
	} while (0)

// A hidden function's cost goes to its callers, as a library's does.
static void disown_hidden_functions(struct profile *profile)
{
	const struct stack_map *map = &profile->stack_map;
	for (uint32_t stack = 1; map->is_location_left_out && stack < map->count; stack++) {
		const struct location *location = leaf_of(profile, stack);
		uint32_t outermost = location->frame_count - 1;
		if (map->is_location_left_out[profile->stacks.items[stack].location] &&
			is_own_frame(profile, location, outermost))
			profile->frames.items[location->first_frame + outermost].code = CODE_RUNTIME;
	}
}

void charged_selection_init(struct charged_selection *charged, const struct selection *original)
{
	*charged = (struct charged_selection){*original->profile, *original};
	COPY_ARRAY(&charged->profile.locations, &original->profile->locations);
	COPY_ARRAY(&charged->profile.frames, &original->profile->frames);
	COPY_ARRAY(&charged->profile.stacks, &original->profile->stacks);
	disown_hidden_functions(&charged->profile);
	charged->selection.profile = &charged->profile;
	charged->selection.costs = (cost_list){0};
	charged->selection.has_charged_calls = true;
	charge_calls(&charged->profile, original, &charged->selection.costs);
}

void charged_selection_deinit(struct charged_selection *charged)
{
	FP_ARRAY_FREE(&charged->profile.locations);
	FP_ARRAY_FREE(&charged->profile.frames);
	FP_ARRAY_FREE(&charged->profile.stacks);
	FP_ARRAY_FREE(&charged->selection.costs);
}
