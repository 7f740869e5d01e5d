// A log has no build IDs. What it prints of the code, or of a function's size, still shows a file of another build.
#include "report_event.h"

#include "common/memory_access.h"

#include <elf.h>
#include <signal.h>

static void count_other_build(struct fp_sink *sink, const char *name)
{
	FP_AUTO_FREE char *what = fp_format(
		"the files of %s do not fit what the kernel printed, so they are of another build and give no lines", name);
	fp_count_loss(sink, FP_INFO(fp_loss, .kind = "other-build", .severity = FP_LOSS, .what = what,
								.fix = "give the files of the build that ran with --symbols PATH"));
}

static struct fp_cursor code_at(const struct event *event, struct fp_bytes file, uint64_t mapping_offset,
								uint64_t address)
{
	const struct printed_mapping *mapping = &event->mapping;
	struct fp_cursor code = fp_cursor_over(file, event->arch == FP_ARCH_S390X);
	fp_skip(&code, mapping->has_file_offset ? mapping->file_offset + (address - event->pc)
											: mapping_offset + (address - mapping->start));
	return code;
}

// The binary must access memory as the fault did, and have a call before the link register's address.
static bool fits_aarch64_fault(const struct event *event, struct fp_bytes file, uint64_t mapping_offset)
{
	struct fp_cursor code = code_at(event, file, mapping_offset, event->pc);
	struct fp_cursor before_link = code_at(event, file, mapping_offset, event->link - 4);
	uint32_t call = fp_read_u32(&before_link);
	bool is_call = (call & 0xfc000000) == 0x94000000 || (call & 0xfefff000) == 0xd63f0000;
	if (event->link - event->mapping.start < event->mapping.size && !is_call)
		return false;
	// Zeroing a cache line and SVE's instructions also access memory, and are not decoded.
	struct fp_cursor copy = code;
	uint32_t instruction = fp_read_u32(&copy);
	bool is_undecoded = instruction >> 16 == 0xd50b || (instruction & 0x9e000000) == 0x84000000;
	bool is_data_fault = event->crash.access == FP_ACCESS_READ || event->crash.access == FP_ACCESS_WRITE;
	enum fp_access access = memory_access_of(event->arch, false, code);
	// An atomic operation may fault as either.
	bool is_atomic = (instruction & 0x3f200c00) == 0x38200000 || (instruction & 0x3fa00000) == 0x08a00000;
	return !is_data_fault || is_undecoded || is_atomic || access == event->crash.access;
}

static enum fp_answer fits_event(const void *context, struct fp_bytes file, uint64_t mapping_offset)
{
	const struct event *event = context;
	struct fp_cursor code = code_at(event, file, mapping_offset, event->pc);
	bool is_64_bit = fp_bytes_start_with(file, ELFMAG "\2");
	if (!code.left || (!is_64_bit && event->pc > UINT32_MAX))
		return FP_NO;
	if (event->code_size)
		return memcmp(code.at, event->code, FP_MIN(code.left, event->code_size)) == 0 ? FP_YES : FP_NO;
	return event->arch == FP_ARCH_AARCH64 && is_64_bit && !fits_aarch64_fault(event, file, mapping_offset)
			   ? FP_NO
			   : FP_NOT_KNOWN;
}

// A crash loop fills a log with the same fault, and testing a build reads its file.
static fp_module tested_module(struct fp_sink *sink, const struct event *event, struct tested_modules *tested)
{
	const struct printed_mapping *mapping = &event->mapping;
	FP_AUTO_FREE char *key = fp_format("%s %jx %jx %d", mapping->name, (uintmax_t)(event->pc - mapping->start),
									   (uintmax_t)mapping->size, event->crash.access);
	uint32_t code = fp_strings_add(&tested->keys, (const char *)event->code, event->code_size);
	uint32_t *module = fp_map_at(&tested->by_key, fp_strings_id(&tested->keys, key), code);
	if (!*module)
		*module = fp_add_tested_module(sink, mapping->name, fits_event, event);
	if (!*module) {
		count_other_build(sink, mapping->name);
		*module = fp_add_module(sink, FP_INFO(fp_module_info, .kind = FP_MODULE_OTHER, .path = mapping->name));
	}
	return *module;
}

static fp_location user_location(struct fp_sink *sink, const struct event *event, struct tested_modules *tested)
{
	const struct printed_mapping *mapping = &event->mapping;
	// With a pc that is in no mapping, some kernels name the next one.
	if (!mapping->name || event->pc - mapping->start >= mapping->size)
		return fp_add_location(sink, FP_INFO(fp_location_info, .kind = FP_AT_RUN_TIME, .address = event->pc));
	fp_module module = tested_module(sink, event, tested);
	return fp_add_location(
		sink, FP_INFO(fp_location_info, .module = module,
					  .kind = mapping->has_file_offset ? FP_AT_FILE_OFFSET : FP_AT_MAP_OFFSET,
					  .address = mapping->has_file_offset ? mapping->file_offset : event->pc - mapping->start));
}

static fp_location kernel_location(struct fp_sink *sink, const struct printed_frame *frame)
{
	FP_AUTO_FREE char *path = fp_format("[%s]", frame->module ? frame->module : "kernel.kallsyms");
	struct fp_location_info info = {.size = sizeof(info), .is_caller = !frame->is_exact};
	info.module =
		fp_add_module(sink, FP_INFO(fp_module_info, .kind = frame->module ? FP_MODULE_KERNEL_MODULE : FP_MODULE_KERNEL,
									.path = path, .anchor = frame->module ? NULL : "_stext"));
	enum fp_answer answer = fp_find_kernel_function(sink, info.module, frame->function, frame->size, &info.address);
	if (answer == FP_YES) {
		info.kind = FP_AT_KERNEL_OFFSET;
		info.address += frame->offset - info.is_caller;
		return fp_add_location(sink, &info);
	}
	if (answer == FP_NO)
		count_other_build(sink, frame->module ? frame->module : "the kernel");
	// A call that never returns may be its function's last instruction, and is then printed as the next function.
	FP_AUTO_FREE char *name =
		fp_format(info.is_caller && !frame->offset ? "(the function before %s)" : "%s", frame->function);
	info.address = 0;
	info.names = &(struct fp_name){.function = name};
	info.name_count = 1;
	return fp_add_location(sink, &info);
}

static fp_stack stack_of(struct fp_sink *sink, const struct event *event, struct tested_modules *tested)
{
	if (!event->has_pc && !event->frames.count)
		return 0;
	fp_stack stack = fp_cut_root(sink, event->is_in_trace ? FP_CUT_NONE : FP_CUT_NOT_RECORDED);
	for (size_t i = event->frames.count; i--;)
		stack = fp_push_frame(sink, stack, kernel_location(sink, &event->frames.items[i]));
	return event->has_pc ? fp_push_frame(sink, stack, user_location(sink, event, tested)) : stack;
}

void report_event(struct fp_sink *sink, const struct event *event, struct tested_modules *tested)
{
	struct fp_crash crash = event->crash;
	if (event->arch)
		fp_set_fact(sink, "arch", fp_arch_name(event->arch));
	fp_set_fact(sink, "kernel", event->kernel_release);
	if (crash.access == FP_ACCESS_EXECUTE && event->has_pc && !crash.has_address) {
		crash.has_address = true;
		crash.address = event->pc;
	}
	if (event->has_pc && crash.has_address && crash.address == event->pc && crash.signal == SIGSEGV)
		crash.access = FP_ACCESS_EXECUTE;
	fp_add_crash(sink, &crash);
	fp_add_crash_thread(sink, FP_INFO(fp_crash_thread, .thread = fp_add_thread(sink, -1, event->tid, NULL, event->name),
									  .stack = stack_of(sink, event, tested)));
}
