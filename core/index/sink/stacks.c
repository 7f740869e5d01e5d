// Interns locations and stacks, and marks the roots of truncated stacks.
#include "index/sink/stacks.h"

#include "base/bounds.h"
#include "base/map.h"
#include "index/sink/modules.h"

void sink_stacks_stop(struct sink_stacks *stacks)
{
	FP_ARRAY_FREE(&stacks->sites);
	FP_ARRAY_FREE(&stacks->site_by_location);
	fp_map_deinit(&stacks->site_ids);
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

static fp_stack push_hashed(struct sink_stacks *stacks, fp_stack callers, struct hashed_frame callee)
{
	uint32_t *id = fp_map_at(&stacks->stack_ids, callee.hash, callee.location);
	if (!*id) {
		FP_PUSH(&stacks->all, (struct sink_stack){callers, callee.location, callee.hash});
		*id = (uint32_t)stacks->all.count;
	}
	return *id;
}

fp_stack fp_push_frame(struct fp_sink *sink, fp_stack callers, fp_location callee)
{
	callers = SINK_ID(&sink->stacks->all, callers);
	if (!SINK_ID(&sink->stacks->locations, callee))
		return callers;
	return push_hashed(sink->stacks, callers,
					   (struct hashed_frame){extend_hash(hash_of(sink, callers), callee), callee});
}

void sink_hash_frames(const struct fp_sink *sink, struct frames_on_root frames, struct hashed_frame *hashed)
{
	uint64_t hash = hash_of(sink, frames.root);
	for (size_t i = frames.depth; i--;) {
		hash = extend_hash(hash, frames.locations[i]);
		hashed[i] = (struct hashed_frame){hash, frames.locations[i]};
	}
	// Most new stacks are new only in their leaf.
	for (size_t i = 0; i < FP_MIN(frames.depth, 2); i++)
		map_prefetch(&sink->stacks->stack_ids, hashed[i].hash, hashed[i].location);
}

fp_stack sink_push_frames(struct fp_sink *sink, fp_stack root, const struct hashed_frame *frames, size_t depth)
{
	size_t unknown = 0;
	fp_stack stack = 0;
	while (unknown < depth &&
		   !(stack = fp_map_get(&sink->stacks->stack_ids, frames[unknown].hash, frames[unknown].location)))
		unknown++;
	for (stack = stack ? stack : root; unknown--;)
		stack = push_hashed(sink->stacks, stack, frames[unknown]);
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
	_Static_assert(FP_COUNT(names) == LAST_CUT + 1, "every cut has a name");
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
	why = (size_t)why <= LAST_CUT ? why : FP_CUT_BAD_FRAME;
	fp_stack *root = &sink->stacks->cut_roots[why];
	if (why != FP_CUT_NONE && !*root) {
		fp_stack common = fp_push_frame(sink, 0, truncation_mark(sink, FP_CUT_NONE));
		*root = fp_push_frame(sink, common, truncation_mark(sink, why));
	}
	return *root;
}
