// Filters stacks in the order of their ids, so each builds on the result for its caller.
//
// The frames of a stack's location are taken one by one, the outermost first. Those that stay are pending until the
// location ends, and then become one new location on top of the caller's filtered stack. A fold takes frames off again.
// For example, with main>a>b>a filtered already, a further b would repeat a>b. So the two frames above it go, and b
// is pushed on main>a. A stack in which nothing changes keeps its id.
#include "analysis/frames/frame_filter.h"

#include "analysis/frames/activity_names.h"
#include "analysis/frames/names.h"
#include "analysis/frames/own_code.h"

// Longer cycles of recursion are not folded.
#define LONGEST_CYCLE 16

// What the globs say of a frame, or of any frame of a stack.
enum match { IS_FOCUSED = 1, IS_IGNORED = 2, IS_HIDDEN = 4, IS_KNOWN = 8 };

// What a recorded stack passes on to its callees.
struct lineage {
	uint32_t kept; // its frames that stay
	uint8_t matches;
	bool has_code;        // `kept` holds more than the marks of a truncated stack
	bool has_own_code;    // it has a frame that is own, and not merely an installed library's
	bool is_started;      // it has an own frame, or is truncated, so what follows is no start-up code
	bool is_in_user_code; // it has a frame outside the kernel
	bool is_in_kernel;    // the top of `kept` stands for an entry into the kernel
	bool is_entry_named;  // and that frame says which entry it is
};

struct pass {
	struct profile *profile;
	const struct frame_filter *filter;
	struct filter_outcome outcome;
	struct fp_map matches_by_name, sequences, used_globs, kernel_entries;
	FP_ARRAY(uint32_t) location_of_sequence;
	// The state of the stack that is being filtered.
	struct lineage lineage;
	uint32_t location;
	FP_ARRAY(uint32_t) pending; // indexes of frames, the outermost first
};

bool frame_filter_is_active(const struct frame_filter *filter)
{
	return filter->focus.count || filter->ignore.count || filter->hide.count || filter->is_own_code_only ||
		   filter->is_by_own_function || filter->hidden_functions || filter->folds;
}

static bool matches_any(struct pass *pass, const string_list *globs, const char *function, const char *module)
{
	bool has_match = false;
	FP_EACH (glob, globs)
		if ((function && name_matches_glob(*glob, function)) || path_matches(*glob, module)) {
			*fp_map_at(&pass->used_globs, (uintptr_t)*glob, 0) = 1;
			has_match = true;
		}
	return has_match;
}

static unsigned matches_of(struct pass *pass, const struct frame *frame, uint32_t module)
{
	const struct frame_filter *filter = pass->filter;
	if (!filter->focus.count && !filter->ignore.count && !filter->hide.count && !filter->hidden_functions)
		return 0;
	const char *function = frame_title(frame), *path = pass->profile->modules.items[module].path;
	uint32_t *known = fp_map_at(&pass->matches_by_name, (uintptr_t)function, module);
	if (*known)
		return *known;
	bool is_listed = filter->hidden_functions && function && fp_strings_find(filter->hidden_functions, function);
	*known = IS_KNOWN | (matches_any(pass, &filter->focus, function, path) ? IS_FOCUSED : 0) |
			 (matches_any(pass, &filter->ignore, function, path) ? IS_IGNORED : 0) |
			 (matches_any(pass, &filter->hide, function, path) || is_listed ? IS_HIDDEN : 0);
	return *known;
}

static uint32_t add_stack(struct profile *profile, uint32_t parent, uint32_t location)
{
	FP_PUSH(&profile->stacks, (struct stack){parent, location});
	return (uint32_t)profile->stacks.count - 1;
}

// Returns a location like `original` that has only these of its frames, the outermost first.
static uint32_t location_with(struct pass *pass, uint32_t original, const uint32_t *frames, size_t count)
{
	struct profile *profile = pass->profile;
	struct location location = profile->locations.items[original];
	if (count == location.frame_count)
		return original;
	uint32_t sequence = 0;
	for (size_t i = 0; i < count; i++) {
		uint32_t *next = fp_map_at(&pass->sequences, frames[i], sequence);
		sequence = *next = *next ? *next : (uint32_t)pass->sequences.count;
	}
	if (sequence >= pass->location_of_sequence.count)
		FP_RESIZE(&pass->location_of_sequence, sequence + 1);
	if (!pass->location_of_sequence.items[sequence]) {
		location.first_frame = (uint32_t)profile->frames.count;
		location.frame_count = (uint32_t)count;
		while (count--)
			FP_PUSH(&profile->frames, profile->frames.items[frames[count]]);
		pass->location_of_sequence.items[sequence] = (uint32_t)profile->locations.count;
		FP_PUSH(&profile->locations, location);
	}
	return pass->location_of_sequence.items[sequence];
}

static void flush_pending(struct pass *pass)
{
	if (pass->pending.count)
		pass->lineage.kept = add_stack(pass->profile, pass->lineage.kept,
									   location_with(pass, pass->location, pass->pending.items, pass->pending.count));
	pass->pending.count = 0;
}

static void pop_frames(struct pass *pass, size_t count)
{
	struct profile *profile = pass->profile;
	size_t of_pending = FP_MIN(count, pass->pending.count);
	pass->pending.count -= of_pending;
	for (count -= of_pending; count;) {
		struct stack top = profile->stacks.items[pass->lineage.kept];
		struct location location = profile->locations.items[top.location];
		FP_AUTO_ARRAY(uint32_t) rest = {0};
		for (uint32_t depth = location.frame_count; depth > count; depth--)
			FP_PUSH(&rest, location.first_frame + depth - 1);
		pass->lineage.kept =
			rest.count ? add_stack(profile, top.parent, location_with(pass, top.location, rest.items, rest.count))
					   : top.parent;
		count -= location.frame_count - rest.count;
	}
}

// Frames of one function have the same name and module. Code without any name is never taken for a recursion.
struct identity {
	const char *name;
	uint32_t module;
};

static bool is_same_function(struct identity a, struct identity b)
{
	return a.name && a.name == b.name && a.module == b.module;
}

// Returns the length of the shortest cycle that this frame would repeat, or 0.
static size_t repeated_cycle(const struct pass *pass, uint32_t frame)
{
	const struct profile *profile = pass->profile;
	const struct frame *frames = profile->frames.items;
	uint32_t module = profile->locations.items[pass->location].module;
	struct identity top[2 * LONGEST_CYCLE] = {{frame_title(&frames[frame]), module}};
	size_t count = 1;
	for (size_t i = pass->pending.count; i-- && count < FP_COUNT(top);)
		top[count++] = (struct identity){frame_title(&frames[pass->pending.items[i]]), module};
	for (uint32_t stack = pass->lineage.kept; stack && count < FP_COUNT(top);
		 stack = profile->stacks.items[stack].parent) {
		const struct location *location = leaf_of(profile, stack);
		for (uint32_t depth = 0; depth < location->frame_count && count < FP_COUNT(top); depth++)
			top[count++] = (struct identity){frame_title(&frames[location->first_frame + depth]), location->module};
	}
	for (size_t length = 1; 2 * length <= count; length++) {
		size_t same = 0;
		while (same < length && is_same_function(top[same], top[same + length]))
			same++;
		if (same == length)
			return length;
	}
	return 0;
}

static void fold_start_up(struct pass *pass, const struct frame *frame, enum code_kind code)
{
	struct lineage *lineage = &pass->lineage;
	// Rust's compiler writes a `main` of its own, which only starts the runtime.
	if (code == CODE_RUNTIME && frame->function && starts_with(frame->function, "std::rt::lang_start"))
		lineage->is_started = false;
	if (lineage->is_started || !code_is_own(code))
		return;
	lineage->is_started = true;
	pass->outcome.folds |= lineage->has_code ? FOLD_START_UP : 0;
	lineage->kept = 0;
	pass->pending.count = 0;
}

static bool names_kernel_entry(struct pass *pass, const char *function)
{
	uint32_t *known = fp_map_at(&pass->kernel_entries, (uintptr_t)function, 0);
	if (!*known)
		*known = 1 + (function ? activity_of_kernel_function(function) : ACTIVITY_NONE);
	return *known != 1 + ACTIVITY_NONE;
}

// Until some frame names the entry, the latest one stands for the run. Returns whether this frame stays.
static bool fold_kernel(struct pass *pass, const struct frame *frame, enum code_kind code)
{
	struct lineage *lineage = &pass->lineage;
	bool was_in_kernel = lineage->is_in_kernel;
	lineage->is_in_user_code |= code != CODE_KERNEL && code != CODE_UNKNOWN;
	lineage->is_in_kernel = code == CODE_KERNEL && lineage->is_in_user_code;
	if (lineage->is_in_kernel && was_in_kernel) {
		pass->outcome.folds |= FOLD_KERNEL;
		if (lineage->is_entry_named)
			return false;
		pop_frames(pass, 1);
	}
	lineage->is_entry_named = lineage->is_in_kernel && names_kernel_entry(pass, frame->function);
	return true;
}

static void filter_frame(struct pass *pass, uint32_t depth)
{
	const struct frame_filter *filter = pass->filter;
	const struct location location = pass->profile->locations.items[pass->location];
	uint32_t index = location.first_frame + depth;
	const struct frame frame = pass->profile->frames.items[index];
	if (location.kind == FP_AT_CUT) {
		pass->lineage.is_started = true;
		FP_PUSH(&pass->pending, index);
		return;
	}
	unsigned matches = matches_of(pass, &frame, location.module);
	enum code_kind code = code_of_frame(pass->profile, &location, depth);
	pass->lineage.matches |= (uint8_t)matches;
	if ((matches & IS_HIDDEN) || (filter->is_own_code_only && !code_is_own(code)))
		return;
	pass->lineage.has_own_code |= code == CODE_OWN;
	if (filter->is_by_own_function && code != CODE_OWN && (code != CODE_LIBRARY || pass->lineage.has_own_code))
		return;
	if (filter->folds & FOLD_START_UP)
		fold_start_up(pass, &frame, code);
	if ((filter->folds & FOLD_KERNEL) && !fold_kernel(pass, &frame, code))
		return;
	size_t cycle = filter->folds & FOLD_RECURSION ? repeated_cycle(pass, index) : 0;
	pass->outcome.folds |= cycle ? FOLD_RECURSION : 0;
	pop_frames(pass, cycle);
	if (filter->is_by_own_function)
		flush_pending(pass);
	FP_PUSH(&pass->pending, index);
	pass->lineage.has_code = true;
}

static void filter_stack(struct pass *pass, uint32_t id, const struct lineage *of_caller)
{
	struct stack stack = pass->profile->stacks.items[id];
	uint32_t frame_count = pass->profile->locations.items[stack.location].frame_count;
	pass->lineage = *of_caller;
	pass->location = stack.location;
	for (uint32_t depth = frame_count; depth--;)
		filter_frame(pass, depth);
	if (pass->lineage.kept == stack.parent && pass->pending.count == frame_count) {
		pass->lineage.kept = id;
		pass->pending.count = 0;
	}
	flush_pending(pass);
}

static uint32_t add_placeholder(struct profile *profile, const struct frame_filter *filter)
{
	const char *name = fp_intern(&profile->strings, filter->is_own_code_only ? NO_OWN_FRAME : HIDDEN_FRAMES);
	FP_PUSH(&profile->locations, (struct location){.first_frame = (uint32_t)profile->frames.count, .frame_count = 1});
	FP_PUSH(&profile->frames, (struct frame){.function = name, .symbol = name});
	return (uint32_t)profile->locations.count - 1;
}

static void judge_locations(struct pass *pass, size_t count, struct stack_map *map)
{
	const struct profile *profile = pass->profile;
	map->is_location_left_out = fp_alloc(count, sizeof(bool));
	map->is_location_focused = fp_alloc(count, sizeof(bool));
	for (size_t id = 0; id < count; id++) {
		const struct location *location = &profile->locations.items[id];
		unsigned matches = matches_of(pass, physical_frame(profile, location), location->module);
		map->is_location_left_out[id] = (matches & (IS_IGNORED | IS_HIDDEN)) ||
										(pass->filter->is_own_code_only &&
										 !code_is_own(code_of_frame(profile, location, location->frame_count - 1)));
		map->is_location_focused[id] = !pass->filter->focus.count || (matches & IS_FOCUSED);
	}
}

static const char *unmatched_glob(const struct pass *pass)
{
	const string_list *lists[] = {&pass->filter->focus, &pass->filter->ignore, &pass->filter->hide};
	for (size_t i = 0; i < FP_COUNT(lists); i++)
		FP_EACH (glob, lists[i])
			if (!fp_map_get(&pass->used_globs, (uintptr_t)*glob, 0))
				return *glob;
	return NULL;
}

struct filter_outcome frame_filter_apply(struct profile *profile, const struct frame_filter *filter,
										 struct stack_map *map)
{
	if (!profile->recorded_stack_count)
		profile->recorded_stack_count = profile->stacks.count;
	size_t count = profile->recorded_stack_count;
	struct pass pass = {profile, filter};
	FP_AUTO_FREE struct lineage *lineages = fp_alloc(count, sizeof(*lineages));
	uint32_t placeholder = add_placeholder(profile, filter);
	*map = (struct stack_map){fp_alloc(count, sizeof(uint32_t)), fp_alloc(count, sizeof(bool)), count,
							  filter->focus.count || filter->ignore.count};
	map->is_dropped[0] = filter->focus.count;
	for (uint32_t id = 1; id < count; id++) {
		filter_stack(&pass, id, &lineages[profile->stacks.items[id].parent]);
		struct lineage lineage = lineages[id] = pass.lineage;
		uint32_t substitute = filter->is_by_own_function ? profile->stacks.items[id].location : placeholder;
		map->shown[id] =
			lineage.has_code || lineage.kept == id ? lineage.kept : add_stack(profile, lineage.kept, substitute);
		map->is_dropped[id] =
			(lineage.matches & IS_IGNORED) || (filter->focus.count && !(lineage.matches & IS_FOCUSED));
	}
	if (map->drops_stacks || filter->hide.count || filter->is_own_code_only)
		judge_locations(&pass, placeholder, map);
	pass.outcome.unmatched = unmatched_glob(&pass);
	fp_map_deinit(&pass.matches_by_name);
	fp_map_deinit(&pass.sequences);
	fp_map_deinit(&pass.used_globs);
	fp_map_deinit(&pass.kernel_entries);
	FP_ARRAY_FREE(&pass.location_of_sequence);
	FP_ARRAY_FREE(&pass.pending);
	return pass.outcome;
}
