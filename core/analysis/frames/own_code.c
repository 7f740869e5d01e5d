// Classifies a frame by its module first, then by its source file, and last by its name. Names matter for runtimes that
// are linked statically, and for logs that give no modules.
#include "analysis/frames/own_code.h"

#include "analysis/frames/activity_names.h"

#include <ctype.h>

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

static bool starts_with_any(const char *text, const char *const *prefixes)
{
	while (*prefixes && !starts_with(text, *prefixes))
		prefixes++;
	return *prefixes;
}

static bool contains_any(const char *text, const char *const *parts)
{
	while (*parts && !strstr(text, *parts))
		parts++;
	return *parts;
}

bool is_c_library(const char *path)
{
	const char *name = path ? base_name(path) : "";
	return starts_with_any(name, LIST("ld-", "ld.", "ld64.so", "libc-", "libc.", "libm-", "libm.", "libdl-", "libdl.",
									  "librt-", "librt.", "libpthread-", "libpthread.", "libuClibc"));
}

bool is_runtime_module(const struct module *module)
{
	return module->is_tool_runtime || is_c_library(module->path) ||
		   (module->path &&
			starts_with_any(base_name(module->path), LIST("libgcc_s.", "libstdc++.", "libc++.", "libc++abi.")));
}

static bool is_other_runtime(const char *path)
{
	return path &&
		   starts_with_any(base_name(path),
						   LIST("linux-vdso", "linux-gate", "libmvec.", "libatomic.", "libunwind.", "libgomp.",
								"libomp.", "libc++_shared.", "libnss_", "libresolv", "libgfortran.", "libgnat",
								"libgo.", "libstd-", "libpython", "libjvm.", "libjava.", "libjli.", "libnode.",
								"libruby", "libperl.", "libcoreclr.", "libjemalloc", "libtcmalloc", "libmimalloc",
								"libasan.", "libtsan.", "liblsan.", "libubsan.", "libhwasan.", "libclang_rt."));
}

bool is_installed_library(const char *path)
{
	return path && starts_with_any(path, LIST("/lib/", "/lib64/", "/usr/lib/", "/usr/lib64/"));
}

// Rust's own builds put the standard library under /rustc/, and a distribution's under a folder of its choice.
static bool is_rust_library_source(const char *file)
{
	return starts_with_any(file, LIST("/rustc/", "library/core/", "library/std/", "library/alloc/")) ||
		   contains_any(file, LIST("/rustc-1.", "/library/core/src/", "/library/std/src/", "/library/alloc/src/"));
}

static bool is_runtime_source(const char *file)
{
	const char *name = base_name(file);
	if (contains_any(file,
					 LIST("/usr/include/", "/include/c++/", "/lib/gcc/", "/lib/gcc-cross/", "/lib/clang/",
						  "libstdc++-v3/", "/libgcc/", "/libsanitizer/", "compiler-rt/", "/sysdeps/", "/glibc-",
						  "/musl-1.", "/rustlib/src/", "/rust/deps/", "jemalloc", "/gperftools", "vg_replace_")) ||
		is_rust_library_source(file))
		return true;
	// A text log gives only the last component of a path.
	return ends_with(name, ".tcc") ||
		   (starts_with_any(name, LIST("stl_", "new_allocator.", "alloc_traits.", "unique_ptr.", "shared_ptr")) &&
			ends_with(name, ".h")) ||
		   (starts_with(name, "dl-") && (ends_with(name, ".c") || ends_with(name, ".h")));
}

// A standard package lies in Go's own tree. A build with -trimpath leaves only its import path, which has no domain.
static bool is_go_standard_library(const struct frame *frame)
{
	if (starts_with(frame->function, "runtime."))
		return true;
	if (!frame->file || !(ends_with(frame->file, ".go") || ends_with(frame->file, ".s")))
		return false;
	return contains_any(frame->file, LIST("/go-1.", "/local/go/src/", "/lib/go/src/", "/lib/golang/", "/toolchain@")) ||
		   starts_with_any(frame->file, LIST("runtime/", "internal/", "syscall/", "sync/", "os/", "fmt/", "bytes/",
											 "strings/", "sort/", "slices/", "reflect/", "time/", "math/", "io/",
											 "bufio/", "strconv/", "encoding/", "net/", "crypto/"));
}

static bool is_rust_standard_library(const struct frame *frame)
{
	const char *name = frame->function + (*frame->function == '<');
	bool is_rust = starts_with(frame->symbol, "_R") || strstr(frame->symbol, "17h");
	return is_rust && starts_with_any(name, LIST("core::", "alloc::", "std::", "hashbrown::", "__rustc::"));
}

// These names belong to a runtime wherever their code was compiled.
static bool is_runtime_name(const struct frame *frame)
{
	const char *symbol = frame->symbol ? frame->symbol : frame->function;
	return starts_with_any(frame->function,
						   LIST("std::", "__gnu_cxx::", "(below main)", "__libc_", "__GI_", "__rust_")) ||
		   starts_with_any(symbol, LIST("_ZSt", "_ZNSt", "_ZNKSt", "_ZZNSt", "_ZNSs", "_ZNSa", "_ZN9__gnu_cxx",
										"_ZNK9__gnu_cxx", "_ZN10__cxxabiv1", "_Znw", "_Zna", "_Zdl", "_Zda")) ||
		   text_equal(symbol, "_start") || ends_with(symbol, "@plt") || is_go_standard_library(frame);
}

// Without a source file, the name is all there is to go by. C reserves leading underscores for its runtime.
static bool looks_like_runtime(const struct frame *frame)
{
	const char *name = frame->function;
	bool is_mangled = starts_with(name, "_Z") || starts_with(name, "_R");
	return starts_with_any(name,
						   LIST("__", "_IO_", "_int_", "_dl_", "_Unwind_", "je_", "tc_", "tcmalloc::", "dlopen")) ||
		   (!is_mangled && *name == '_' && islower((unsigned char)name[1])) || activity_of_library_function(name) ||
		   text_equal(name, "start_thread") || text_equal(name, "thread_start") || text_equal(name, "clone") ||
		   text_equal(name, "clone3") || (frame->symbol && is_rust_standard_library(frame));
}

// Distributions compile glibc under relative paths.
static bool is_static_c_library(const char *file)
{
	return starts_with_any(file,
						   LIST("./malloc/", "./nptl/", "nptl/", "./libio/", "./stdio-common/", "./stdlib/", "./csu/"));
}

bool is_c_library_alias(const char *function)
{
	return function && (starts_with_any(function, LIST("__GI_", "__libc_", "__pthread_", "_IO_", "_int_", "_dl_")) ||
						(starts_with(function, "__") && activity_of_library_function(function)));
}

bool path_matches(const char *glob, const char *path)
{
	// Brackets alone are more likely a name, such as "[vdso]", than a set of characters.
	if (path && !strpbrk(glob, "*?"))
		return text_equal(glob, path) || text_equal(glob, base_name(path));
	return path && (text_matches(glob, path) || text_matches(glob, base_name(path)));
}

static bool is_declared_own(const struct profile *profile, const struct module *module, const struct frame *frame)
{
	FP_EACH (glob, &profile->own_globs)
		if (path_matches(*glob, module->path) || path_matches(*glob, frame->file))
			return true;
	return false;
}

static enum code_kind guess(const struct module *module, const struct frame *frame)
{
	if (module->kind == FP_MODULE_KERNEL || module->kind == FP_MODULE_KERNEL_MODULE)
		return CODE_KERNEL;
	if (module->kind == FP_MODULE_VDSO || is_runtime_module(module) || is_other_runtime(module->path) ||
		(frame->file && is_runtime_source(frame->file)))
		return CODE_RUNTIME;
	if (frame->function && *frame->function == '[')
		return CODE_UNKNOWN;
	if (frame->function &&
		(is_runtime_name(frame) || (frame->file ? is_static_c_library(frame->file) : looks_like_runtime(frame))))
		return CODE_RUNTIME;
	if (!frame->function && module->kind == FP_MODULE_OTHER)
		return CODE_UNKNOWN;
	return !frame->line && is_installed_library(module->path) ? CODE_LIBRARY : CODE_OWN;
}

enum code_kind code_of_frame(const struct profile *profile, const struct location *location, uint32_t depth)
{
	struct frame *frame = &profile->frames.items[location->first_frame + depth];
	const struct module *module = &profile->modules.items[location->module];
	if (frame->code)
		return frame->code;
	enum code_kind code = location->kind == FP_AT_CUT ? CODE_UNKNOWN : guess(module, frame);
	// perf script gives no module for a function whose debug name is not its symbol, nor for what is inlined into it.
	if (code == CODE_OWN && !module->path && is_c_library_alias(physical_frame(profile, location)->function))
		code = CODE_RUNTIME;
	if (profile->own_globs.count && location->kind != FP_AT_CUT)
		code = is_declared_own(profile, module, frame) ? CODE_OWN : code_is_own(code) ? CODE_RUNTIME : code;
	return frame->code = (uint8_t)code;
}
