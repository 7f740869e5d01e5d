// Tells the kernel, the vDSO and generated code from files.
#include "common/named_modules.h"

#include <fnmatch.h>

#define LONGEST_BUILD_ID 64

enum fp_module_kind kind_of_module(const char *path)
{
	static const struct {
		const char *glob;
		enum fp_module_kind kind;
	} kinds[] = {
		{"\\[kernel.kallsyms\\]*", FP_MODULE_KERNEL},
		{"*/vmlinux*", FP_MODULE_KERNEL},
		{"*.ko", FP_MODULE_KERNEL_MODULE},
		{"*.ko.[gxz]*", FP_MODULE_KERNEL_MODULE},
		{"\\[vdso*", FP_MODULE_VDSO},
		{"*/perf-[0-9]*.map", FP_MODULE_JIT},
		{"\\[heap\\]", FP_MODULE_OTHER},
		{"\\[stack*", FP_MODULE_OTHER},
		{"\\[anon*", FP_MODULE_OTHER},
		{"\\[sigpage\\]", FP_MODULE_OTHER},
		{"\\[vectors\\]", FP_MODULE_OTHER},
		{"\\[vsyscall\\]", FP_MODULE_OTHER},
		{"\\[unknown\\]", FP_MODULE_OTHER},
		{"\\[*\\]", FP_MODULE_KERNEL_MODULE},
		{"//anon*", FP_MODULE_OTHER},
	};
	for (size_t i = 0; i < sizeof(kinds) / sizeof(*kinds); i++)
		if (fnmatch(kinds[i].glob, path, 0) == 0)
			return kinds[i].kind;
	return FP_MODULE_FILE;
}

// Returns 0 unless all of `hex` is pairs of digits.
static size_t decode_hex(struct fp_bytes hex, uint8_t bytes[LONGEST_BUILD_ID])
{
	struct fp_cursor text = fp_cursor_over(hex, false);
	size_t count = 0;
	while (text.left) {
		struct fp_cursor pair = fp_read_cursor(&text, 2, 1);
		uint64_t value;
		if (count == LONGEST_BUILD_ID || !fp_read_number(&pair, 16, &value) || pair.left)
			return 0;
		bytes[count++] = (uint8_t)value;
	}
	return count;
}

fp_module add_named_module(struct fp_sink *sink, const char *path, struct fp_bytes build_id)
{
	uint8_t bytes[LONGEST_BUILD_ID];
	if (!path || !*path || strcmp(path, "[unknown]") == 0)
		return 0;
	return fp_add_module(sink, FP_INFO(fp_module_info, .kind = kind_of_module(path), .path = path,
									   .build_id = {bytes, decode_hex(build_id, bytes)}));
}
