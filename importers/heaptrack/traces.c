// Collects the traces as the file defines them, and turns them into stacks at its end.
#include "heaptrack/traces.h"

#include "common/allocator_frames.h"
#include "common/text.h"

#define MOST_MODULES 8192

static bool read_string(struct traces *traces, struct fp_cursor *text, bool is_last, const char **string)
{
	uint64_t length = 0;
	if (traces->has_sized_strings && !fp_read_number(text, 16, &length))
		return false;
	fp_read_literal(text, " ");
	// A string's trailing blanks may have been trimmed.
	struct fp_bytes bytes = traces->has_sized_strings
								? fp_read_bytes(text, is_last ? FP_MIN(length, text->left) : length)
							: is_last ? fp_read_bytes(text, text->left)
									  : fp_read_token(text);
	*string = intern_text(&traces->texts, bytes);
	return !text->overrun;
}

bool traces_take_program(struct traces *traces, struct fp_cursor text)
{
	return read_string(traces, &text, true, &traces->program);
}

bool traces_take_module(struct traces *traces, struct fp_cursor text)
{
	struct mapped_module module = {.start = UINT64_MAX};
	if (!read_string(traces, &text, false, &module.path))
		return false;
	fp_map_deinit(&traces->address_numbers);
	if (strcmp(module.path, "-") == 0) {
		traces->modules.count = 0;
		return true;
	}
	if (strcmp(module.path, "x") == 0)
		module.path = traces->program;
	if (!fp_read_number(&text, 16, &module.bias) || traces->modules.count == MOST_MODULES)
		return false;
	// A module's segments lie together, so that one range covers them.
	for (uint64_t address, size; fp_read_number(&text, 16, &address) && fp_read_number(&text, 16, &size);) {
		module.start = FP_MIN(module.start, module.bias + address);
		module.end = FP_MAX(module.end, module.bias + address + size);
	}
	FP_PUSH(&traces->modules, module);
	traces->are_modules_sorted = false;
	return !text.left;
}

bool traces_take_string(struct traces *traces, struct fp_cursor text)
{
	const char *string;
	if (!read_string(traces, &text, true, &string))
		return false;
	FP_PUSH(&traces->strings, *string ? string : NULL);
	return true;
}

static bool read_string_number(const struct traces *traces, struct fp_cursor *text, const char **string)
{
	uint64_t number;
	if (!fp_read_number(text, 16, &number) || number > traces->strings.count)
		return false;
	*string = number ? traces->strings.items[number - 1] : NULL;
	return true;
}

bool traces_take_address(struct traces *traces, struct fp_cursor text)
{
	struct traced_address address = {.kind = FP_AT_RUN_TIME, .first_name = (uint32_t)traces->names.count};
	if (!fp_read_number(&text, 16, &address.address) || !read_string_number(traces, &text, &address.module))
		return false;
	while (text.left) {
		struct fp_name name = {0};
		uint64_t line = 0;
		if (!read_string_number(traces, &text, &name.function) ||
			(text.left && (!read_string_number(traces, &text, &name.file) || !fp_read_number(&text, 16, &line))))
			return false;
		name.line = line <= INT32_MAX ? (uint32_t)line : 0;
		if (name.function || name.file)
			FP_PUSH(&traces->names, name);
	}
	address.name_count = (uint32_t)traces->names.count - address.first_name;
	FP_PUSH(&traces->addresses, address);
	return true;
}

static int compare_modules(const void *a, const void *b)
{
	return FP_COMPARE(((const struct mapped_module *)a)->start, ((const struct mapped_module *)b)->start);
}

static uint32_t number_of_raw_address(struct traces *traces, uint64_t run_time)
{
	uint32_t *number = fp_map_at(&traces->address_numbers, run_time, 0);
	if (*number)
		return *number;
	if (!traces->are_modules_sorted)
		FP_SORT(&traces->modules, compare_modules);
	traces->are_modules_sorted = true;
	size_t below = FP_UPPER_BOUND(&traces->modules, start, run_time);
	const struct mapped_module *module = below ? &traces->modules.items[below - 1] : NULL;
	if (module && module->path && run_time < module->end)
		FP_PUSH(&traces->addresses, (struct traced_address){run_time - module->bias, FP_AT_ELF_ADDRESS, module->path});
	else
		FP_PUSH(&traces->addresses, (struct traced_address){run_time, FP_AT_RUN_TIME});
	return *number = (uint32_t)traces->addresses.count;
}

bool traces_take_trace(struct traces *traces, struct fp_cursor text, bool is_raw)
{
	uint64_t address, parent;
	if (!fp_read_number(&text, 16, &address) || !fp_read_number(&text, 16, &parent) || text.left ||
		parent > traces->all.count || (!is_raw && address > traces->addresses.count))
		return false;
	FP_PUSH(&traces->all,
			(struct trace){is_raw ? number_of_raw_address(traces, address) : (uint32_t)address, (uint32_t)parent});
	return true;
}

static fp_module module_at(struct fp_sink *sink, const char *path)
{
	if (!path)
		return 0;
	bool is_vdso = strncmp(path, "linux-vdso", strlen("linux-vdso")) == 0 || strcmp(path, "linux-gate.so.1") == 0;
	return fp_add_module(sink, FP_INFO(fp_module_info, .kind = is_vdso ? FP_MODULE_VDSO : FP_MODULE_FILE,
									   .path = is_vdso ? "[vdso]" : path));
}

// heaptrack records a return address minus 1. On ARM, libunwind has already subtracted 1 of its own. Where the board is
// not known, that shows in addresses which all lie 2 bytes before an instruction.
static bool subtracts_twice(const struct traces *traces, struct fp_sink *sink, enum fp_arch arch)
{
	bool all_fit = true;
	FP_EACH (address, &traces->addresses) {
		all_fit &= !address->module || address->address % 4 == 2;
		if (arch == FP_ARCH_UNKNOWN)
			arch = fp_module_arch(sink, module_at(sink, address->module));
	}
	return arch == FP_ARCH_UNKNOWN ? all_fit : arch == FP_ARCH_AARCH64 || arch == FP_ARCH_ARM;
}

struct frame {
	fp_location location;
	bool is_allocator, is_allocator_if_innermost;
};

static struct frame *make_frames(const struct traces *traces, struct fp_sink *sink, enum fp_arch arch)
{
	struct frame *frames = fp_alloc(traces->addresses.count + 1, sizeof(*frames)), *frame = frames;
	bool is_arm = subtracts_twice(traces, sink, arch);
	FP_EACH (address, &traces->addresses) {
		const struct fp_location_info *info =
			FP_INFO(fp_location_info, .module = module_at(sink, address->module), .kind = address->kind,
					.address = address->address | is_arm, .is_caller = true, .name_count = address->name_count,
					.names = address->name_count ? &traces->names.items[address->first_name] : NULL);
		*++frame = (struct frame){fp_add_location(sink, info), is_allocator_frame(sink, info, address->module, false),
								  is_allocator_frame(sink, info, address->module, true)};
	}
	return frames;
}

fp_stack *traces_build_stacks(const struct traces *traces, struct fp_sink *sink, enum fp_arch arch)
{
	size_t count = traces->all.count + 1;
	FP_AUTO_FREE struct frame *frames = make_frames(traces, sink, arch);
	// A trace has three stacks: as a caller, as the caller of an allocator's frame, and as the innermost frame.
	FP_AUTO_FREE fp_stack *whole = fp_alloc(count, sizeof(fp_stack));
	FP_AUTO_FREE fp_stack *trimmed = fp_alloc(count, sizeof(fp_stack));
	fp_stack *innermost = fp_alloc(count, sizeof(fp_stack));
	for (size_t number = 1; number < count; number++) {
		const struct trace *trace = &traces->all.items[number - 1];
		const struct frame *frame = &frames[trace->address];
		fp_stack callers = trimmed[trace->parent];
		whole[number] = fp_push_frame(sink, whole[trace->parent], frame->location);
		trimmed[number] = frame->is_allocator && callers ? callers : whole[number];
		innermost[number] = frame->is_allocator_if_innermost && callers ? callers : whole[number];
	}
	return innermost;
}

void traces_deinit(struct traces *traces)
{
	fp_strings_deinit(&traces->texts);
	FP_ARRAY_FREE(&traces->strings);
	FP_ARRAY_FREE(&traces->names);
	FP_ARRAY_FREE(&traces->addresses);
	FP_ARRAY_FREE(&traces->all);
	FP_ARRAY_FREE(&traces->modules);
	fp_map_deinit(&traces->address_numbers);
}
