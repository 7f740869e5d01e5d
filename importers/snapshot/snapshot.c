// Imports what the collector copied of a live process, and its word that no process has crashed. Each is a run.
#include "common/by_file.h"
#include "common/process/proc_copies.h"
#include "common/process/report.h"
#include "common/text.h"

#define NO_CRASHES_MAGIC "fieldprof-no-crashes"

static bool says_no_crashes(struct fp_file *file)
{
	return fp_bytes_start_with(fp_file_head(file), NO_CRASHES_MAGIC);
}

static int snapshot_bid(struct fp_file *file)
{
	return is_thread_list(file) || says_no_crashes(file) ? 100 : 0;
}

// The same copies lie beside a core, and are then read with that.
static bool has_core(const struct fp_input *input, const char *folder)
{
	FP_AUTO_FREE char *gzip = fp_format("%score.gz", folder), *zstd = fp_format("%score.zst", folder);
	return fp_input_find(input, gzip) || fp_input_find(input, zstd);
}

// The list is in the order of text, and the main thread must come first.
static void put_main_thread_first(struct process *process)
{
	FP_EACH (thread, &process->threads)
		if (thread->outer_tid == process->pid) {
			struct process_thread first = process->threads.items[0];
			process->threads.items[0] = *thread;
			*thread = first;
			*fp_map_at(&process->thread_by_tid, (uint32_t)process->threads.items->tid, 0) = 1;
			*fp_map_at(&process->thread_by_tid, (uint32_t)first.tid, 0) =
				(uint32_t)(thread - process->threads.items) + 1;
			return;
		}
}

static struct fp_error *import_snapshot(struct fp_sink *sink, struct fp_file *file, void *input)
{
	const char *path = fp_file_path(file), *started = fp_input_fact(input, "started");
	FP_AUTO_FREE char *folder = fp_strndup(path, folder_length(path));
	FP_AUTO(process_deinit) struct process process;
	process_init(&process);
	if (has_core(input, folder))
		return NULL;
	fp_begin_run(sink, path);
	fp_set_fact(sink, FP_FACT_SHOWS_CRASHES, "yes");
	count_dropped_crashes(sink, input);
	if (says_no_crashes(file))
		return NULL;
	if (!read_proc_copies(sink, input, folder, &process) || !process.threads.count)
		return fp_error_new("%s: a snapshot without threads; the process may have ended", path);
	if (!process.arch)
		return fp_error_new("%s: a snapshot of a kernel thread, or of an architecture that fieldprof cannot unwind",
							path);
	put_main_thread_first(&process);
	report_modules(sink, &process);
	report_crash(sink, &process,
				 FP_INFO(fp_crash, .kind = FP_CRASH_SNAPSHOT, .time = started ? strtoll(started, NULL, 10) : 0));
	return NULL;
}

static struct fp_error *snapshot_import(struct fp_sink *sink, struct fp_input *input)
{
	return import_by_file(sink, input, import_snapshot, input);
}

const struct fp_importer snapshot_importer = {
	.size = sizeof(struct fp_importer),
	.abi = FP_IMPORTER_ABI,
	.name = "snapshot",
	.summary = "the collector's copy of the threads and stacks of a process that hangs",
	.bid = snapshot_bid,
	.import = snapshot_import,
};
