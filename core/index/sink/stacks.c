// Interns locations and stacks, and marks the roots of truncated stacks.
#include "index/sink/stacks.h"

#include "base/bounds.h"
#include "index/sink/modules.h"

void sink_stacks_stop(struct sink_stacks *stacks)
{
	fp_map_deinit(&stacks->stack_ids);
	fp_map_deinit(&stacks->location_ids);
	fp_map_deinit(&stacks->named_location_ids);
}

void sink_stacks_destroy(struct sink_stacks *stacks)
{
	FP_ARRAY_FREE(&stacks->all);
	FP_ARRAY_FREE(&stacks->locations);
	FP_ARRAY_FREE(&stacks->names);
	free(stacks);
}

static uint32_t location_subkey(fp_module module, enum fp_address_kind kind, bool is_caller)
{
	return module << 4 | kind << 1 | is_caller;
}

fp_location sink_location(struct fp_sink *sink, fp_module module, enum fp_address_kind kind, uint64_t address,
						  bool is_caller)
{
	uint32_t *id = fp_map_at(&sink->stacks->location_ids, address, location_subkey(module, kind, is_caller));
	if (!*id) {
		FP_PUSH(&sink->stacks->locations,
				(struct sink_location){
					.address = address, .module = module, .kind = (uint8_t)kind, .is_caller = is_caller});
		*id = (uint32_t)sink->stacks->locations.count;
	}
	return *id;
}

static fp_location named_location(struct fp_sink *sink, const struct fp_location_info *info)
{
	size_t first = sink->stacks->names.count;
	uint32_t key = sink_key(sink, info->address, 0);
	for (size_t i = 0; i < info->name_count; i++) {
		uint32_t function = sink_text_id(sink, info->names[i].function);
		uint32_t file = sink_text_id(sink, info->names[i].file);
		key = sink_key(sink, fp_pair(function, file), sink_key(sink, info->names[i].line, key));
		FP_PUSH(&sink->stacks->names, (struct fp_name){fp_strings_text(&sink->strings, function),
													   fp_strings_text(&sink->strings, file), info->names[i].line});
	}
	uint32_t *id =
		fp_map_at(&sink->stacks->named_location_ids, key, location_subkey(info->module, info->kind, info->is_caller));
	if (*id) {
		sink->stacks->names.count = first;
		return *id;
	}
	FP_PUSH(&sink->stacks->locations, (struct sink_location){.address = info->address,
															 .module = info->module,
															 .kind = (uint8_t)info->kind,
															 .is_caller = info->is_caller,
															 .first_name = (uint32_t)first,
															 .name_count = (uint32_t)info->name_count});
	return *id = (uint32_t)sink->stacks->locations.count;
}

fp_location fp_add_location(struct fp_sink *sink, const struct fp_location_info *given)
{
	struct fp_location_info info = SINK_TAKE(given);
	info.module = SINK_ID(&sink->modules->all, info.module);
	if (info.kind >= FP_AT_CUT)
		info.kind = FP_AT_NOWHERE;
	if (info.name_count)
		return named_location(sink, &info);
	return sink_location(sink, info.module, info.kind, info.address, info.is_caller);
}

// A stack is identified by its leaf and a 64-bit hash of its path. Among a billion stacks with one leaf, two would
// collide once in forty runs; real profiles have a few thousand. The sink's address seeds the hash, so that no input
// can force a collision.
static inline uint64_t extend_hash(uint64_t hash, fp_location callee)
{
	hash = (hash ^ callee) * 0x9e3779b97f4a7c15U;
	return hash ^ hash >> 29;
}

static uint64_t hash_of(const struct fp_sink *sink, fp_stack stack)
{
	return stack ? sink->stacks->all.items[stack - 1].hash : (uintptr_t)sink * 0xd6e8feb86659fd93U;
}

fp_stack fp_push_frame(struct fp_sink *sink, fp_stack callers, fp_location callee)
{
	callers = SINK_ID(&sink->stacks->all, callers);
	if (!SINK_ID(&sink->stacks->locations, callee))
		return callers;
	uint64_t hash = extend_hash(hash_of(sink, callers), callee);
	uint32_t *id = fp_map_at(&sink->stacks->stack_ids, hash, callee);
	if (!*id) {
		FP_PUSH(&sink->stacks->all, (struct sink_stack){callers, callee, hash});
		*id = (uint32_t)sink->stacks->all.count;
	}
	return *id;
}

fp_stack sink_push_frames(struct fp_sink *sink, fp_stack callers, const fp_location *frames, size_t depth)
{
	uint64_t hashes[2 * MAX_STACK_DEPTH], hash = hash_of(sink, callers);
	for (size_t i = depth; i--;)
		hashes[i] = hash = extend_hash(hash, frames[i]);
	size_t unknown = 0;
	fp_stack stack = 0;
	while (unknown < depth && !(stack = fp_map_get(&sink->stacks->stack_ids, hashes[unknown], frames[unknown])))
		unknown++;
	for (stack = stack ? stack : callers; unknown--;)
		stack = fp_push_frame(sink, stack, frames[unknown]);
	return stack;
}

// The depth is checked once at the end, so that pushing a frame need not count.
void sink_check_depth(struct fp_sink *sink)
{
	FP_AUTO_FREE uint16_t *depths = fp_alloc(sink->stacks->all.count + 1, sizeof(*depths));
	for (size_t id = 1; id <= sink->stacks->all.count && !sink->refusal; id++) {
		depths[id] = (uint16_t)(depths[sink->stacks->all.items[id - 1].callers] + 1);
		if (depths[id] > MAX_TREE_DEPTH)
			sink->refusal =
				fp_error_new("holds a stack or tree of more than %d levels, which is the limit", MAX_TREE_DEPTH);
	}
}

static fp_location truncation_mark(struct fp_sink *sink, enum fp_cut why)
{
	static const char *const names[] = {
		[FP_CUT_NONE] = "[cut stack]",
		[FP_CUT_STACK_COPY] = "[stack copy too small]",
		[FP_CUT_NO_BINARY] = "[binary missing]",
		[FP_CUT_NO_TABLE] = "[no unwind table]",
		[FP_CUT_DEPTH] = "[too deep]",
		[FP_CUT_BAD_FRAME] = "[bad frame]",
		[FP_CUT_NO_FRAME_POINTER] = "[no frame pointer]",
		[FP_CUT_UNKNOWN_ARCH] = "[unknown architecture]",
		[FP_CUT_SHORT_COPY] = "[short stack copy]",
		[FP_CUT_JIT] = "[JIT code]",
		[FP_CUT_NOT_RECORDED] = "[callers not recorded]",
		[FP_CUT_STACK_SWITCH] = "[stack switch]",
		[FP_CUT_NOT_DUMPED] = "[stack not saved]",
	};
	why = (size_t)why < FP_COUNT(names) ? why : FP_CUT_BAD_FRAME;
	fp_location id = sink_location(sink, 0, FP_AT_CUT, why, false);
	struct sink_location *location = &sink->stacks->locations.items[id - 1];
	if (!location->name_count) {
		location->first_name = (uint32_t)sink->stacks->names.count;
		location->name_count = 1;
		FP_PUSH(&sink->stacks->names, (struct fp_name){.function = names[why]});
	}
	return id;
}

fp_stack fp_cut_root(struct fp_sink *sink, enum fp_cut why)
{
	if (why == FP_CUT_NONE)
		return 0;
	fp_stack root = fp_push_frame(sink, 0, truncation_mark(sink, FP_CUT_NONE));
	return fp_push_frame(sink, root, truncation_mark(sink, why));
}
