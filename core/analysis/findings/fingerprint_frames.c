// Holds the rule of the first release, unchanged.
#include "analysis/findings/fingerprint_frames.h"

bool frame_is_fingerprinted(const struct stack_frame *frame)
{
	static const char *const runtimes[] = {"ld[-.]*",    "ld64.so*",        "libc[-.]*",  "libm[-.]*",  "libdl[-.]*",
										   "librt[-.]*", "libpthread[-.]*", "libuClibc*", "libgcc_s.*", "libstdc++.*",
										   "libc++.*",   "libc++abi.*",     NULL};
	// A text log gives only the last component of a source file's path.
	static const char *const files[] = {"*/usr/include/*", "*/include/c++/*", "/rustc/*",       "*vg_replace_*",
										"stl_*.h",         "new_allocator.h", "alloc_traits.h", "unique_ptr.h",
										"shared_ptr*.h",   "*.tcc",           "dl-*.[ch]",      NULL};
	static const char *const functions[] = {"std::*", "__gnu_cxx::*", "(below main)", "[[]*", NULL};
	// These patterns apply when the frame has no module.
	static const char *const libc_functions[] = {"_*", "str*dup", "start_thread", "clone", "clone3", "dlopen*", NULL};
	if (frame->is_in_tool || (frame->module && text_matches_any(runtimes, base_name(frame->module))) ||
		text_matches_any(files, frame->file) || text_matches_any(functions, frame->function))
		return false;
	if (!frame->module)
		return frame->function && !text_matches_any(libc_functions, frame->function);
	return frame->line || !is_installed_library(frame->module);
}

struct stack_frame fingerprint_site(const stack_frames *frames)
{
	FP_EACH (frame, frames)
		if (frame_is_fingerprinted(frame))
			return *frame;
	FP_EACH (frame, frames)
		if (!frame->is_in_tool)
			return *frame;
	return frames->count ? frames->items[0] : (struct stack_frame){0};
}
