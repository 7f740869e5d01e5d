// Expands a stack into its frames, and finds the frame at which a report points.
#pragma once

#include "analysis/frames/own_code.h"

// Texts are the profile's, and NULL where not known.
struct stack_frame {
	const char *function, *symbol, *file, *module;
	uint32_t line, module_id;
	uint64_t address; // the ELF address if that is known, else the tool's
	bool is_inlined;
	bool is_inferred; // its names rest on a load address that was inferred
	bool is_in_tool;  // its module is one that the profiling tool loaded
	enum code_kind code;
	const char *range; // names code that has no function, such as "[app+0x1a40]"
};

typedef FP_ARRAY(struct stack_frame) stack_frames;

// `depth` is 0 for the location's innermost frame.
struct stack_frame stack_frame_at(const struct profile *profile, const struct location *location, uint32_t depth);

// Replaces `frames` with those of the stack as it was recorded, the innermost first.
void stack_expand_whole(const struct profile *profile, uint32_t stack, stack_frames *frames);
// Does the same, but leaves out the start-up code that calls main. Fingerprints and suppressions use this.
void stack_expand_recorded(const struct profile *profile, uint32_t stack, stack_frames *frames);
// Does the same, after the frame filters. This is for frames that are shown.
void stack_expand(const struct profile *profile, uint32_t stack, stack_frames *frames);

static inline bool frame_is_own(const struct stack_frame *frame)
{
	return code_is_own(frame->code);
}

// Returns the function's name, or else that of its range, or NULL.
static inline const char *stack_frame_title(const struct stack_frame *frame)
{
	return frame->function ? frame->function : frame->range;
}

// Returns "parse (app.c:31)", or as much of that as is known. The caller frees it.
char *frame_description(const struct stack_frame *frame);

// Returns the innermost own frame, or NULL. An installed library without lines gives way to its caller.
const struct stack_frame *own_site(const stack_frames *frames);
// Does the same for the stack of an allocation, and also passes over the program's own wrappers around the allocator.
const struct stack_frame *allocation_site(const stack_frames *frames);
