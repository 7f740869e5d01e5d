// Expands stacks into frames, and finds their own sites.
#include "analysis/frames/stack_frames.h"

#include "analysis/frames/names.h"

struct stack_frame stack_frame_at(const struct profile *profile, const struct location *location, uint32_t depth)
{
	const struct frame *frame = frames_of(profile, location) + depth;
	const struct module *module = &profile->modules.items[location->module];
	return (struct stack_frame){
		.function = frame->function,
		.symbol = frame->symbol,
		.file = frame->file,
		.module = module->path,
		.line = frame->line,
		.module_id = location->module,
		.address = location->address,
		.is_inlined = depth + 1 < location->frame_count,
		.is_inferred = location->kind == FP_AT_RUN_TIME && location->has_elf_address,
		.is_in_tool = module->is_tool_runtime,
		.code = code_of_frame(profile, location, depth),
		.range = frame->range.name,
	};
}

void stack_expand_whole(const struct profile *profile, uint32_t stack, stack_frames *frames)
{
	frames->count = 0;
	for (; stack; stack = profile->stacks.items[stack].parent) {
		const struct location *location = leaf_of(profile, stack);
		for (uint32_t depth = 0; depth < location->frame_count; depth++)
			FP_PUSH(frames, stack_frame_at(profile, location, depth));
	}
}

void stack_expand_recorded(const struct profile *profile, uint32_t stack, stack_frames *frames)
{
	stack_expand_whole(profile, stack, frames);
	for (size_t count = frames->count; count; count--)
		if (text_equal(frames->items[count - 1].function, "main") && !frames->items[count - 1].is_inlined) {
			frames->count = count;
			return;
		}
}

void stack_expand(const struct profile *profile, uint32_t stack, stack_frames *frames)
{
	stack_expand_recorded(profile, stack_shown(profile, stack), frames);
}

char *frame_description(const struct stack_frame *frame)
{
	const char *module = frame->module ? base_name(frame->module) : NULL;
	if (!frame->function && frame->range)
		return fp_format("unnamed code at %s", frame->range);
	if (!frame->function)
		return module ? fp_format("unnamed code in %s", module) : fp_strdup("unnamed code");
	FP_AUTO_FREE char *name = short_name(frame->function);
	if (frame->file && frame->line)
		return fp_format("%s (%s:%u)", name, base_name(frame->file), frame->line);
	return module ? fp_format("%s (%s)", name, module) : FP_MOVE(name);
}

const struct stack_frame *own_site(const stack_frames *frames)
{
	const struct stack_frame *in_library = NULL;
	FP_EACH (frame, frames) {
		if (frame->code == CODE_OWN)
			return frame;
		if (frame->code == CODE_LIBRARY && !in_library)
			in_library = frame;
	}
	return in_library;
}

static bool wraps_allocator(const char *function)
{
	FP_AUTO_FREE char *name = function ? bare_name(function) : NULL;
	return name && (strcasestr(name, "alloc") || strstr(name, "strdup") || strstr(name, "operator new"));
}

const struct stack_frame *allocation_site(const stack_frames *frames)
{
	FP_EACH (frame, frames)
		if (frame->code == CODE_OWN && !wraps_allocator(frame->function))
			return frame;
	return own_site(frames);
}
