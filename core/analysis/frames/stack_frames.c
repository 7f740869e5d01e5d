// Expands stacks into frames, and decides which frames are the user's own code.
#include "analysis/frames/stack_frames.h"

#include "analysis/frames/names.h"
#include "base/text.h"

#include <fnmatch.h>

void stack_expand_whole(const struct profile *profile, uint32_t stack, stack_frames *frames)
{
	frames->count = 0;
	for (; stack; stack = profile->stacks.items[stack].parent) {
		const struct location *location = leaf_of(profile, stack);
		for (uint32_t depth = 0; depth < location->frame_count; depth++) {
			const struct frame *frame = frames_of(profile, location) + depth;
			FP_PUSH(frames, (struct stack_frame){frame->function, frame->symbol, frame->file,
												 profile->modules.items[location->module].path, frame->line,
												 location->module, location->address, depth + 1 < location->frame_count,
												 location->kind == FP_AT_RUN_TIME && location->has_elf_address,
												 profile->modules.items[location->module].is_tool_runtime});
		}
	}
}

void stack_expand(const struct profile *profile, uint32_t stack, stack_frames *frames)
{
	stack_expand_whole(profile, stack, frames);
	for (size_t count = frames->count; count; count--)
		if (text_equal(frames->items[count - 1].function, "main") && !frames->items[count - 1].is_inlined) {
			frames->count = count;
			return;
		}
}

static bool matches_any(const char *text, const char *const *patterns)
{
	for (; text && *patterns; patterns++)
		if (fnmatch(*patterns, text, 0) == 0)
			return true;
	return false;
}

static bool is_language_runtime(const char *path)
{
	static const char *const names[] = {"ld[-.]*",    "ld64.so*",        "libc[-.]*",  "libm[-.]*",  "libdl[-.]*",
										"librt[-.]*", "libpthread[-.]*", "libuClibc*", "libgcc_s.*", "libstdc++.*",
										"libc++.*",   "libc++abi.*",     NULL};
	return path && matches_any(base_name(path), names);
}

bool is_runtime_module(const struct module *module)
{
	return module->is_tool_runtime || is_language_runtime(module->path);
}

bool frame_is_own(const struct stack_frame *frame)
{
	static const char *const distribution[] = {"/lib/*", "/lib64/*", "/usr/lib/*", "/usr/lib64/*", NULL};
	// A text log gives only the last component of a source file's path.
	static const char *const files[] = {"*/usr/include/*", "*/include/c++/*", "/rustc/*",       "*vg_replace_*",
										"stl_*.h",         "new_allocator.h", "alloc_traits.h", "unique_ptr.h",
										"shared_ptr*.h",   "*.tcc",           "dl-*.[ch]",      NULL};
	static const char *const functions[] = {"std::*", "__gnu_cxx::*", "(below main)", "[[]*", NULL};
	// These patterns apply when the frame has no module.
	static const char *const libc_functions[] = {"_*", "str*dup", "start_thread", "clone", "clone3", "dlopen*", NULL};
	if (frame->is_in_tool || is_language_runtime(frame->module) || matches_any(frame->file, files) ||
		matches_any(frame->function, functions))
		return false;
	if (!frame->module)
		return frame->function && !matches_any(frame->function, libc_functions);
	return frame->line || !matches_any(frame->module, distribution);
}

static void drop_rust_hash(char *name)
{
	char *last = strrchr(name, ':');
	if (last && last > name && last[1] == 'h' && strlen(last + 2) == 16 && strspn(last + 2, "0123456789abcdef") == 16)
		last[-1] = 0;
}

char *bare_name(const char *function)
{
	FP_AUTO_FREE char *name = short_name(function);
	drop_rust_hash(name);
	const char *start = name;
	for (const char *scope; (scope = strstr(start, "::"));)
		start = scope + 2;
	const char *arguments = strstr(start, "<…>");
	size_t length = FP_MIN(strcspn(start, ".@"), arguments ? (size_t)(arguments - start) : SIZE_MAX);
	return length ? fp_strndup(start, length) : fp_strdup(function);
}
