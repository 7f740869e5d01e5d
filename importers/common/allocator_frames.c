// Knows the allocators by the names of their libraries, and of their functions for when they are linked statically.
#include "common/allocator_frames.h"

#include "common/text.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool starts_with_any(struct fp_bytes text, const char *const *prefixes)
{
	while (*prefixes && !fp_bytes_start_with(text, *prefixes))
		prefixes++;
	return *prefixes;
}

bool is_allocator_function(struct fp_bytes name)
{
	for (const char *const *whole = LIST("malloc", "calloc", "realloc", "memalign", "posix_memalign", "aligned_alloc",
										 "valloc", "mallocx", "rallocx", "malloc_default", "prof_tctx_create");
		 *whole; whole++)
		if (fp_bytes_equal(name, *whole))
			return true;
	return starts_with_any(name, LIST("_Znw", "_Zna", "operator new", "je_", "_rjem_", "prof_backtrace", "imalloc",
									  "tc_malloc", "tc_calloc", "tc_realloc", "tc_new", "tc_memalign", "_ZN8tcmalloc"));
}

bool is_allocator_frame(struct fp_sink *sink, const struct fp_location_info *location, const char *path,
						bool is_innermost)
{
	struct fp_bytes file = fp_bytes_of(path ? path + folder_length(path) : "");
	if (starts_with_any(file, LIST("libjemalloc", "libtcmalloc", "libheaptrack_")))
		return true;
	const char *given = location->name_count ? location->names[location->name_count - 1].function : NULL;
	if (given)
		return is_allocator_function(fp_bytes_of(given));
	if (location->kind != FP_AT_RUN_TIME && fp_module_arch(sink, location->module) != FP_ARCH_UNKNOWN)
		return is_allocator_function(fp_symbol_at(sink, location->module, location->kind, location->address));
	return is_innermost && location->kind != FP_AT_RUN_TIME &&
		   starts_with_any(file, LIST("libstdc++.", "libc++.", "libc++abi."));
}
