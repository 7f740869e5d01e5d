// Identifies each mapped file by the build ID in its first page, or else by the one that the collector noted.
#include "common/process/report.h"

#include "common/process/elf_layout.h"
#include "common/process/waits.h"

#include <elf.h>
#include <stdio.h>

#define DELETED " (deleted)"
#define MAX_FILE_LIST (128 << 10)
#define MAX_VDSO_SIZE (1 << 20)

typedef FP_ARRAY(uint8_t) byte_list;

static struct fp_bytes listed_build_id(const struct process *process, const char *path, byte_list *id)
{
	uint32_t listed = fp_map_get(&process->listed_build_ids, fp_strings_find(&process->strings, path), 0);
	struct fp_cursor digits =
		fp_cursor_over(fp_bytes_of(listed ? fp_strings_text(&process->strings, listed) : ""), false);
	for (uint64_t byte; digits.left >= 2;) {
		struct fp_cursor pair = fp_read_cursor(&digits, 2, 1);
		if (!fp_read_number(&pair, 16, &byte))
			return (struct fp_bytes){0};
		FP_PUSH(id, (uint8_t)byte);
	}
	return (struct fp_bytes){id->items, id->count};
}

static const char *identity_line(struct process *process, struct fp_bytes build_id, const char *path)
{
	FP_AUTO_FREE char *hex = fp_alloc(build_id.size + 1, 2);
	for (size_t i = 0; i < build_id.size; i++)
		snprintf(hex + 2 * i, 3, "%02x", build_id.data[i]);
	return fp_intern_format(&process->strings, "%s %s\n", *hex ? hex : "-", path);
}

static fp_module add_file(struct fp_sink *sink, struct process *process, struct region *region)
{
	size_t length = strlen(region->path);
	bool is_deleted = length > strlen(DELETED) && strcmp(region->path + length - strlen(DELETED), DELETED) == 0;
	FP_AUTO_FREE char *path = fp_strndup(region->path, length - (is_deleted ? strlen(DELETED) : 0));
	FP_AUTO_FREE byte_list listed = {0};
	struct fp_bytes build_id =
		region->base ? elf_build_id(process_read(process, region->base), process->word_size) : (struct fp_bytes){0};
	if (!build_id.size)
		build_id = listed_build_id(process, path, &listed);
	// Whatever lies at the path of a deleted file is another file, and only an ID or an inode can show which build.
	bool is_identified = build_id.size || region->inode;
	region->identity = identity_line(process, build_id, is_identified ? path : region->path);
	return fp_add_module(sink,
						 FP_INFO(fp_module_info, .kind = FP_MODULE_FILE, .path = is_identified ? path : region->path,
								 .build_id = build_id, .inode = region->inode));
}

static fp_module add_vdso(struct fp_sink *sink, const struct process *process, const struct region *region)
{
	struct fp_cursor image = process_read(process, region->start);
	struct fp_bytes build_id = elf_build_id(image, process->word_size);
	if (build_id.size && image.left <= MAX_VDSO_SIZE)
		fp_add_binary(sink, "the vDSO in the core", fp_rest(&image));
	return fp_add_module(sink, FP_INFO(fp_module_info, .kind = FP_MODULE_VDSO, .path = "[vdso]", .build_id = build_id));
}

static fp_module add_module(struct fp_sink *sink, struct process *process, struct region *region)
{
	if (region->path)
		return add_file(sink, process, region);
	if (region->start == process->vdso)
		return add_vdso(sink, process, region);
	return fp_add_module(sink, FP_INFO(fp_module_info, .kind = FP_MODULE_JIT,
									   .path = fp_intern_format(&process->strings, "/tmp/perf-%d.map", process->pid)));
}

void report_modules(struct fp_sink *sink, struct process *process)
{
	FP_AUTO(fp_map_deinit) struct fp_map latest_of_path = {0};
	process_sort(process);
	FP_EACH (region, &process->regions) {
		uint32_t *latest = fp_map_at(&latest_of_path, (uintptr_t)region->path, 0);
		const struct region *before = *latest && region->path ? &process->regions.items[*latest - 1] : NULL;
		*latest = (uint32_t)(region - process->regions.items) + 1;
		// The segments of a small file may all start in its first page.
		bool is_first = !region->offset && (!before || before->offset || before->end != region->start);
		region->base = is_first ? region->start : before ? before->base : 0;
		if (!(region->permissions & PF_X))
			continue;
		region->module = add_module(sink, process, region);
		fp_map_module(sink, process->pid, region->start, region->end - region->start, region->offset, region->module);
	}
	fp_set_fact(sink, "arch", fp_arch_name(process->arch));
}

void report_files_of_core(struct fp_sink *sink, const struct process *process)
{
	const struct region *program = process_region_at(process, process->program_address);
	FP_AUTO_ARRAY(char) lines = {0};
	for (int of_program = 1; of_program >= 0; of_program--)
		FP_EACH (region, &process->regions) {
			bool is_listed = region->identity && (program && region->path == program->path) == of_program &&
							 lines.count < MAX_FILE_LIST;
			for (const char *at = region->identity; is_listed && *at; at++)
				FP_PUSH(&lines, (char)*at);
		}
	FP_PUSH(&lines, (char)0);
	fp_set_fact(sink, FP_FACT_FILES_OF_CORE, lines.items);
}

static fp_stack kernel_stack_of(struct fp_sink *sink, const struct process_thread *thread)
{
	fp_stack stack = 0;
	for (size_t i = thread->kernel_functions.count; i--;) {
		fp_module kernel =
			fp_add_module(sink, FP_INFO(fp_module_info, .kind = FP_MODULE_KERNEL, .path = "[kernel.kallsyms]"));
		const struct fp_name name = {.function = thread->kernel_functions.items[i]};
		stack = fp_push_frame(
			sink, stack,
			fp_add_location(sink, FP_INFO(fp_location_info, .module = kernel, .names = &name, .name_count = 1)));
	}
	return stack;
}

static int32_t shown_tid(const struct process_thread *thread)
{
	return thread->outer_tid ? thread->outer_tid : thread->tid;
}

static void report_thread(struct fp_sink *sink, const struct process *process, const struct process_thread *thread)
{
	const struct process_thread *awaited = NULL;
	const char *name = thread->name ? thread->name : shown_tid(thread) == process->pid ? process->name : NULL;
	struct fp_crash_thread report = {
		.size = sizeof(report),
		.thread = fp_add_thread(sink, process->pid, shown_tid(thread), process->name, name),
		.kernel_stack = kernel_stack_of(sink, thread),
		.wait = thread_wait(process, thread, &awaited),
		.state = thread->state,
		.wait_channel = thread->wait_channel,
		.registers = thread->register_text,
	};
	report.waits_for = report.wait ? shown_tid(awaited) : 0;
	uint64_t sp;
	if (thread_stack_pointer(thread, &sp))
		report.stack =
			fp_stack_of(sink, FP_INFO(fp_capture, .pid = process->pid, .registers = &thread->registers,
									  .stack = process->memory.from(&process->memory, sp), .memory = &process->memory,
									  .keeps_outer_frames = thread == process->threads.items,
									  .guessed_frames = &report.guessed_frames));
	fp_add_crash_thread(sink, &report);
}

void report_crash(struct fp_sink *sink, struct process *process, const struct fp_crash *crash)
{
	fp_add_crash(sink, crash);
	FP_EACH (thread, &process->threads)
		report_thread(sink, process, thread);
}
