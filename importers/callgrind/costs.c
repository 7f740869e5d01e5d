// Callgrind keeps pairs of caller and callee, which become arcs. An xtree's calls chain up to whole stacks.
#include "callgrind/costs.h"

#include "common/allocator_frames.h"
#include "common/text.h"

// Less of the cost than this is not worth advice on how to record.
#define WORTH_ADVICE 0.01

static fp_event event_named(struct callgrind_run *run, const char *name, bool has_calls)
{
	uint32_t id = fp_strings_id(&run->event_names, name);
	if (id > run->event_by_name.count) {
		bool is_bytes = run->is_xtree && name[strlen(name) - 1] == 'B';
		fp_event event = fp_add_event(run->sink, name, is_bytes ? FP_UNIT_BYTES : FP_UNIT_COUNT);
		fp_set_event_flags(run->sink, event, FP_EVENT_EXACT | (has_calls ? FP_EVENT_CALLS : 0));
		FP_PUSH(&run->event_by_name, event);
	}
	return run->event_by_name.items[id - 1];
}

bool run_set_events(struct callgrind_run *run, struct fp_cursor names, bool has_calls)
{
	FP_AUTO(fp_strings_deinit) struct fp_strings texts = {0};
	const char *columns[MOST_EVENTS];
	size_t count = 0;
	for (struct fp_bytes name; (name = fp_read_token(&names)).size; count++)
		if (count == MOST_EVENTS || !*(columns[count] = intern_text(&texts, name)))
			return false;
	// The first event is the default, and what is definitely lost matters most.
	if (run->is_xtree && fp_strings_find(&texts, "DB"))
		event_named(run, "DB", false);
	for (size_t i = 0; i < count; i++) {
		FP_AUTO_FREE char *blocks = fp_format("%sk", columns[i]);
		run->events[i] = event_named(run, columns[i], has_calls);
		run->block_columns[i] = i;
		for (size_t other = 0; run->is_xtree && other < count; other++)
			if (strcmp(columns[other], blocks) == 0)
				run->block_columns[i] = other;
	}
	run->event_count = count;
	return count;
}

static fp_module module_of(struct callgrind_run *run, const char *object)
{
	if (!object)
		return 0;
	uint32_t *module = fp_map_at(&run->modules, (uintptr_t)object, 0);
	if (!*module)
		*module = fp_add_module(run->sink, FP_INFO(fp_module_info, .kind = FP_MODULE_FILE, .path = object));
	return *module;
}

static fp_location location_of(struct callgrind_run *run, const struct place *place)
{
	struct fp_name name = {place->function, place->file, place->line <= INT32_MAX ? (uint32_t)place->line : 0};
	struct fp_location_info info = {sizeof(info), module_of(run, place->object), .names = &name};
	uint64_t address = run->has_addresses ? place->address : place->entry;
	FP_AUTO_FREE char *symbol = NULL;
	// The line and the inlined function at a function's entry say nothing of where its cost lies, so the symbol is
	// better.
	if (!run->has_addresses && info.module && address) {
		symbol = fp_bytes_dup(fp_symbol_at(run->sink, info.module, FP_AT_ELF_ADDRESS, address));
		name.function = *symbol ? symbol : NULL;
		address = *symbol ? 0 : address;
	}
	if (info.module && address) {
		info.kind = FP_AT_ELF_ADDRESS;
		info.address = address;
	}
	info.name_count = name.function || name.line;
	return fp_add_location(run->sink, &info);
}

static fp_stack stack_of(struct callgrind_run *run, const struct place *place)
{
	fp_stack callers = run->callers;
	run->callers = 0;
	if (callers && place->function && is_allocator_function(fp_bytes_of(place->function)))
		return callers;
	return fp_push_frame(run->sink, callers, location_of(run, place));
}

void run_add_cost(struct callgrind_run *run, const struct place *place, const uint64_t *costs)
{
	fp_stack stack = 0;
	uint64_t weight = 0;
	for (size_t i = 0; i < run->event_count; i++) {
		if (!costs[i])
			continue;
		stack = stack ? stack : stack_of(run, place);
		weight += costs[i];
		fp_add_sample(run->sink,
					  FP_INFO(fp_sample, .event = run->events[i], .thread = run->thread, .stack = stack, .cpu = -1,
							  .time = FP_NO_TIME, .count = costs[run->block_columns[i]], .weight = costs[i]));
	}
	run->weight += weight;
	run->unnamed_weight += (!place->function && !place->object) || run->has_unnamed_caller ? weight : 0;
	run->has_unnamed_caller &= !weight;
	run->entry_weight += !place->function && place->object && !run->has_addresses ? weight : 0;
}

void run_add_call(struct callgrind_run *run, const struct place *caller, const struct place *callee, uint64_t calls,
				  const uint64_t *costs)
{
	fp_location from = location_of(run, caller);
	if (run->is_xtree) {
		run->callers = fp_push_frame(run->sink, run->callers, from);
		run->has_unnamed_caller |= !caller->function;
		return;
	}
	fp_location to = location_of(run, callee);
	run->has_arcs = true;
	for (size_t i = 0; i < run->event_count; i++)
		fp_add_arc(run->sink,
				   FP_INFO(fp_arc, .event = run->events[i], .thread = run->thread, .caller = from, .callee = to,
						   .cpu = -1, .count = calls, .weight = callee->is_recursion ? 0 : costs[i]));
}

static void count_limits(const struct callgrind_run *run)
{
	struct fp_sink *sink = run->sink;
	if (!run->is_xtree)
		fp_count_loss(
			sink,
			FP_INFO(fp_loss, .kind = FP_LOSS_FLAT,
					.what = run->has_arcs ? "this profile has calls with their inclusive costs, but no whole stacks"
										  : "this profile is flat: it has no callers",
					.fix = run->has_arcs ? "`top` has the totals, and `tree` each function's callers and callees"
										 : "record with `fieldprof-collect callgrind`"));
	if ((double)run->unnamed_weight > WORTH_ADVICE * (double)run->weight)
		fp_count_loss(
			sink,
			FP_INFO(fp_loss, .kind = "no-addresses", .severity = FP_LOSS,
					.what = "the file has neither names nor addresses for some code, so no debug file can name it",
					.fix = run->is_xtree ? "record with `fieldprof-collect memcheck`, or with --xml=yes"
										 : "record with `fieldprof-collect callgrind`, or with --tool=callgrind "
										   "--dump-instr=yes; --cache-sim=yes adds Cachegrind's events"));
	if ((double)run->entry_weight > WORTH_ADVICE * (double)run->weight)
		fp_count_loss(
			sink,
			FP_INFO(fp_loss, .kind = "entry-addresses", .severity = FP_LOSS,
					.what = "stripped functions are known only by their entries: they have no lines, and one that "
							"a tail call reached counts for its caller",
					.fix = "record with `fieldprof-collect callgrind`, or with --dump-instr=yes"));
}

void run_finish(struct callgrind_run *run)
{
	if (run->event_names.texts.count)
		count_limits(run);
	fp_strings_deinit(&run->event_names);
	FP_ARRAY_FREE(&run->event_by_name);
	fp_map_deinit(&run->modules);
	*run = (struct callgrind_run){run->sink};
}
