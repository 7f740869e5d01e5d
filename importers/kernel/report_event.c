// A log has no build IDs. What it prints of the code, or of a function's size, still shows a file of another build.
#include "report_event.h"

#include <signal.h>

static void count_other_build(struct fp_sink *sink, const char *name)
{
	FP_AUTO_FREE char *what = fp_format("the files of %s do not fit what the kernel printed, so they are of another build and give no lines", name);
	fp_count_loss(sink, FP_INFO(fp_loss, .kind = "other-build", .severity = FP_LOSS, .what = what,
								.fix = "give the files of the build that ran with --symbols PATH"));
}

static fp_location user_location(struct fp_sink *sink, const struct event *event)
{
	const struct printed_mapping *mapping = &event->mapping;
	// With a pc that is in no mapping, some kernels name the next one.
	if (!mapping->name || event->pc - mapping->start >= mapping->size)
		return fp_add_location(sink, FP_INFO(fp_location_info, .kind = FP_AT_RUN_TIME, .address = event->pc));
	struct fp_location_info info = {
		.size = sizeof(info),
		.module = fp_add_module(sink, FP_INFO(fp_module_info, .kind = FP_MODULE_FILE, .path = mapping->name)),
		.kind = mapping->has_file_offset ? FP_AT_FILE_OFFSET : FP_AT_MAP_OFFSET,
		.address = mapping->has_file_offset ? mapping->file_offset : event->pc - mapping->start,
	};
	struct fp_bytes code = fp_module_code(sink, info.module, info.kind, info.address);
	if (code.size && memcmp(code.data, event->code, FP_MIN(code.size, event->code_size)) != 0) {
		count_other_build(sink, mapping->name);
		info.module = fp_add_module(sink, FP_INFO(fp_module_info, .kind = FP_MODULE_OTHER, .path = mapping->name));
	}
	return fp_add_location(sink, &info);
}

static fp_location kernel_location(struct fp_sink *sink, const struct printed_frame *frame)
{
	FP_AUTO_FREE char *path = fp_format("[%s]", frame->module ? frame->module : "kernel.kallsyms");
	struct fp_location_info info = {.size = sizeof(info), .is_caller = !frame->is_exact};
	info.module = fp_add_module(sink, FP_INFO(fp_module_info, .kind = frame->module ? FP_MODULE_KERNEL_MODULE : FP_MODULE_KERNEL,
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
	FP_AUTO_FREE char *name = fp_format(info.is_caller && !frame->offset ? "(the function before %s)" : "%s", frame->function);
	info.address = 0;
	info.names = &(struct fp_name){.function = name};
	info.name_count = 1;
	return fp_add_location(sink, &info);
}

static fp_stack stack_of(struct fp_sink *sink, const struct event *event)
{
	if (!event->has_pc && !event->frames.count)
		return 0;
	fp_stack stack = fp_cut_root(sink, event->is_in_trace ? FP_CUT_NONE : FP_CUT_NOT_RECORDED);
	for (size_t i = event->frames.count; i--;)
		stack = fp_push_frame(sink, stack, kernel_location(sink, &event->frames.items[i]));
	return event->has_pc ? fp_push_frame(sink, stack, user_location(sink, event)) : stack;
}

void report_event(struct fp_sink *sink, const struct event *event)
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
	fp_add_crash_thread(sink, FP_INFO(fp_crash_thread, .thread = fp_add_thread(sink, -1, event->tid, NULL, event->name), .stack = stack_of(sink, event)));
}
