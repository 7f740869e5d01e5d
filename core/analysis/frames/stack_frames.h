// Expands a stack into its frames, and classifies frames as the user's own code or not.
#pragma once

#include "index/read/profile.h"

// Texts are the profile's, and NULL where not known.
struct stack_frame {
	const char *function, *symbol, *file, *module;
	uint32_t line, module_id;
	uint64_t address; // the ELF address if that is known, else the tool's
	bool is_inlined;
	bool is_inferred; // its names rest on a load address that was inferred
	bool is_in_tool;  // its module is one that the profiling tool loaded
};

typedef FP_ARRAY(struct stack_frame) stack_frames;

// Replaces `frames` with those of the stack, the innermost first.
void stack_expand_whole(const struct profile *profile, uint32_t stack, stack_frames *frames);
// Does the same, but leaves out the start-up code that calls main.
void stack_expand(const struct profile *profile, uint32_t stack, stack_frames *frames);

// Recognises the C and C++ runtimes, the loader, and the profiling tool's own libraries.
bool is_runtime_module(const struct module *module);
// A frame is not own if it is in a runtime, a standard header, or a library of the distribution that has no lines.
bool frame_is_own(const struct stack_frame *frame);
// Returns the part of a name that is the same in every build, inlined or not: "put" for "int ns::Box<long>::put(size_t)
// [clone .cold]".
char *bare_name(const char *function);
