// A frame is "#N [0xPC] [in] [FUNCTION] [FILE:LINE:COLUMN] [(MODULE+0xOFFSET)] [(BuildId: HEX)]". A function may hold
// anything, so the line is read from its end.
#include "frames.h"

#include "common/text.h"

#include <fnmatch.h>

#define MAX_INLINED 64

static void trim(struct fp_cursor *text)
{
	*text = fp_cursor_over(fp_bytes_trim(fp_rest(text)), false);
}

static const char *known_text(struct fp_cursor text, struct fp_strings *strings)
{
	trim(&text);
	return text.left && !fp_bytes_equal(fp_rest(&text), "<null>") ? intern_text(strings, fp_rest(&text)) : NULL;
}

static bool cut_off_number(struct fp_cursor *text, uint64_t *number)
{
	struct fp_cursor before = *text, digits;
	if (!split_at_last(&before, ":", &digits) || !fp_read_number(&digits, 10, number) || digits.left)
		return false;
	*text = before;
	return true;
}

struct fp_name read_source_place(struct fp_cursor text, struct fp_strings *strings)
{
	uint64_t line = 0, number;
	for (int i = 0; i < 2 && cut_off_number(&text, &number); i++)
		line = number;
	return (struct fp_name){.file = known_text(text, strings), .line = (uint32_t)line};
}

static void cut_off_build_id(struct fp_cursor *line, struct printed_frame *frame)
{
	struct fp_cursor digits;
	uint64_t byte;
	if (!split_at_last(line, "(BuildId: ", &digits))
		return;
	while (frame->build_id_size < MAX_BUILD_ID && digits.left > 2) {
		struct fp_cursor pair = fp_read_cursor(&digits, 2, 1);
		if (fp_read_number(&pair, 16, &byte))
			frame->build_id[frame->build_id_size++] = (uint8_t)byte;
	}
	trim(line);
}

static bool cut_off_module(struct fp_cursor *line, struct fp_strings *strings, struct printed_frame *frame)
{
	struct fp_cursor rest = *line, offset, module;
	if (split_at_last(line, "(<unknown module>)", &module))
		return true;
	if (!split_at_last(&rest, "+0x", &offset) || !fp_read_number(&offset, 16, &frame->offset) ||
		!fp_bytes_equal(fp_rest(&offset), ")") ||
		(!split_at_last(&rest, "(/", &module) && !split_at_last(&rest, "(", &module)))
		return false;
	module = fp_cursor_over(
		(struct fp_bytes){rest.at + rest.left + 1, (size_t)(module.at + module.left - rest.at) - rest.left - 1}, false);
	frame->module = known_text(module, strings);
	*line = rest;
	trim(line);
	return true;
}

// A path may hold blanks, but then it is absolute.
static void read_names(struct fp_cursor line, bool may_lack_file, struct fp_strings *strings, struct fp_name *name)
{
	struct fp_cursor function = line, place = line;
	if (skip_past(&place, " /")) {
		function.left -= place.left + 2;
		place = line;
		fp_skip(&place, function.left);
	} else if (!split_at_last(&function, " ", &place)) {
		function.left = may_lack_file ? function.left : 0;
		place.left = may_lack_file ? 0 : place.left;
	}
	*name = read_source_place(place, strings);
	bool is_part_of_function =
		may_lack_file && name->file && !name->line && (strchr(name->file, ')') || !strchr(name->file, '.'));
	if (is_part_of_function)
		*name = (struct fp_name){0};
	name->function = known_text(is_part_of_function ? line : function, strings);
}

bool read_frame(struct fp_cursor line, struct fp_strings *strings, struct printed_frame *frame)
{
	*frame = (struct printed_frame){0};
	trim(&line);
	if (!fp_read_literal(&line, "#") || !fp_read_number(&line, 10, &frame->number) || !fp_read_literal(&line, " "))
		return false;
	bool has_pc = fp_bytes_start_with(fp_rest(&line), "0x") && fp_read_number(&line, 16, &frame->pc);
	fp_read_literal(&line, has_pc ? " in " : "");
	cut_off_build_id(&line, frame);
	bool has_module = cut_off_module(&line, strings, frame);
	read_names(line, has_module, strings, &frame->name);
	return has_pc || has_module;
}

// Clang links the runtime into the program, and a frame with a line names no module.
static bool is_in_runtime(const struct fp_name *name)
{
	static const char *const functions = "@(__interceptor_*|___interceptor_*|__?(hw)[almt]san*|__ubsan*|__sanitizer*)";
	static const char *const replaced =
		"@(malloc|calloc|realloc|free|strdup|pthread_create|operator new*|operator delete*)";
	if (name->file && (strstr(name->file, "libsanitizer/") || strstr(name->file, "compiler-rt/")))
		return true;
	return name->function && (fnmatch(functions, name->function, FNM_EXTMATCH) == 0 ||
							  (!name->line && fnmatch(replaced, name->function, FNM_EXTMATCH) == 0));
}

// The runtime steps back from a return address by one byte, or by one instruction where all are alike. Knowing the
// call's end lets the core refuse a file of another build.
static void point_at_end_of_call(struct fp_sink *sink, struct fp_location_info *info)
{
	enum fp_arch arch = fp_module_arch(sink, info->module);
	info->address += arch == FP_ARCH_AARCH64 && info->address % 4 == 0 ? 3 : 0;
	info->is_caller = arch == FP_ARCH_AARCH64 || fp_arch_narrow(arch) == FP_ARCH_I386;
}

static fp_location location_of(struct fp_sink *sink, const struct printed_frame *first, size_t count)
{
	const struct printed_frame *frame = first + count - 1;
	struct fp_name names[MAX_INLINED];
	struct fp_location_info info = {
		.size = sizeof(info), .names = names, .address = frame->name.function ? 0 : frame->pc};
	for (size_t i = 0; i < count && (first[i].name.function || first[i].name.file); i++)
		names[info.name_count++] = first[i].name;
	if (is_in_runtime(&frame->name)) {
		info.module = fp_add_module(sink, FP_INFO(fp_module_info, .kind = FP_MODULE_OTHER, .path = SANITIZER_RUNTIME));
	} else if (frame->module && frame->name.line && !strchr(frame->module, '/')) {
		info.module = fp_add_module(sink, FP_INFO(fp_module_info, .kind = FP_MODULE_OTHER, .path = frame->module));
	} else if (frame->module) {
		info.module = fp_add_module(sink, FP_INFO(fp_module_info, .kind = FP_MODULE_FILE, .path = frame->module,
												  .build_id = {frame->build_id, frame->build_id_size}));
		info.kind = FP_AT_ELF_ADDRESS;
		info.address = frame->offset;
		if (first->number && !frame->name.line)
			point_at_end_of_call(sink, &info);
	}
	return fp_add_location(sink, &info);
}

// Inlined functions have numbers of their own, but share an address. So do the rounds of a recursion.
static bool is_host_of(const struct printed_frame *frame, const struct printed_frame *innermost)
{
	bool is_same_address = frame->pc == innermost->pc &&
						   (frame->pc || (frame->module == innermost->module && frame->offset == innermost->offset));
	return is_same_address && frame->name.function && innermost->name.function &&
		   (frame->name.function != innermost->name.function || frame->name.line != innermost->name.line);
}

static bool is_sanitizers_own(const struct printed_frame *frame)
{
	return is_in_runtime(&frame->name) || (frame->module && fnmatch("lib*san.so*", basename(frame->module), 0) == 0);
}

fp_stack stack_of_frames(struct fp_sink *sink, const printed_frames *frames, fp_stack *from_caller)
{
	FP_AUTO_ARRAY(fp_location) locations = {0};
	size_t in_runtime = 0;
	for (size_t first = 0, count; first < frames->count; first += count) {
		for (count = 1; first + count < frames->count && count < MAX_INLINED &&
						is_host_of(&frames->items[first + count], &frames->items[first]);)
			count++;
		in_runtime += in_runtime == locations.count && is_sanitizers_own(&frames->items[first]);
		FP_PUSH(&locations, location_of(sink, &frames->items[first], count));
	}
	fp_stack stack = *from_caller = 0;
	for (size_t i = locations.count; i--;) {
		stack = fp_push_frame(sink, stack, locations.items[i]);
		*from_caller = i == in_runtime ? stack : *from_caller;
	}
	return stack;
}
