// One perf recording while it is read, and the parts of the importer that share it.
#pragma once

#include "common/text.h"
#include "common/tracepoints/formats.h"
#include "common/tracepoints/scheduler.h"
#include "format.h"
#include "itt_files.h"

#include <fieldprof/importer.h>
#include <fieldprof/map.h>

#define MAX_ATTRS 4096
#define OFF_CPU_FIX "record with `fieldprof-collect perf --off-cpu`"

// One event as perf opened it.
struct attr {
	uint32_t type;
	uint64_t config, period;
	uint64_t sample_type, read_format, flags, branch_options, user_registers;
	uint16_t max_chain;
	uint32_t user_stack_size;
	unsigned time_offset;   // in a sample
	unsigned stamp_size;    // of a sample's fields between its address and its period
	bool marks_leaving_cpu; // it fires at every context switch, in the thread that goes to sleep
	bool is_bpf_off_cpu;    // it is the event of `perf record --off-cpu`
	bool is_monotonic;      // its times are on CLOCK_MONOTONIC
	const char *name;
	fp_event event; // 0 for one that only carries maps and names, and for BPF output before its first sample
};

// A stack as it is known when its sample is read. With a deferred call chain, only the kernel's part is known by then.
struct sampled_stack {
	fp_stack stack;
	uint32_t deferred; // index + 1 among the task's stacks that wait for their user part; 0 if `stack` is final
};

struct task {
	int32_t pid, tid;
	const char *name;
	uint32_t leader; // index + 1 of the process's main thread
	fp_thread thread;
	const char *process_of_thread; // the process's name when `thread` was made
	bool has_exited;
	uint64_t exited_at;

	bool is_off_cpu, switch_was_recorded;
	uint64_t left_cpu_at;
	int32_t left_cpu;
	struct sampled_stack left_cpu_in;

	struct deferred *deferred; // NULL until the task has a deferred call chain
	uint32_t last_text;        // of a main thread: index + 1 into the recording's `text_maps`
};

struct mapped_module {
	fp_module id;
	uint32_t same_path; // index + 1 of the one before with this path
	bool has_build_id;
};

struct build_id {
	uint8_t bytes[BUILD_ID_ROOM], size;
};

struct kernel_map {
	uint64_t start, size;
	fp_module module;
};

// Code of a file that a process may later replace by a copy in anonymous memory.
struct text_map {
	uint64_t start, size, offset;
	fp_module module;
	bool is_program;   // it belongs to the program itself, which is never unloaded
	uint32_t previous; // index + 1 of the same process's one before
};

struct mapping_range {
	int32_t pid;
	uint64_t start, size;
};

// What was read from one CPU's ring buffer.
struct ring_times {
	int64_t last;
	int64_t oldest_kept; // if the ring overwrites itself
	int32_t tid;         // of the latest SWITCH record
};

// The stack with which a thread left its CPU.
struct wait_stack {
	int64_t time;
	int32_t tid;
	fp_stack stack;
};

// The collector records the scheduler's events of all CPUs in a second file, which is read after the main one and adds
// only thread states to its run.
struct companion {
	struct fp_file *file;
	FP_ARRAY(struct wait_stack) stacks; // from the main recording, in time order
	size_t stacks_used;
};

struct recording {
	struct fp_sink *sink;
	const struct fp_input *input;
	bool big_endian;
	enum fp_arch arch; // the kernel's
	bool arch_is_settled;
	struct fp_strings texts;

	FP_ARRAY(struct attr) attrs;
	struct fp_map attr_by_id;
	struct fp_map count_by_id; // of groups that are read: index + 1 into `counts`
	FP_ARRAY(uint64_t) counts;
	FP_ARRAY(uint64_t) chain;
	uint64_t samples, last_time;
	uint64_t lost_records, lost_samples, filtered_samples; // sums of LOST, of LOST_SAMPLES, and of a BPF filter's drops

	FP_ARRAY(struct task) tasks;
	struct fp_map task_by_tid;
	uint32_t recent_tasks[64]; // a cache of that map, by the low bits of the tid

	FP_ARRAY(struct build_id) build_ids;
	struct fp_map build_id_by_path; // by the interned path's address
	FP_ARRAY(struct mapped_module) modules;
	struct fp_map seen_modules, inode_by_path, last_module_by_path;
	FP_ARRAY(struct kernel_map) kernel_maps; // those that lie on top of the kernel's own
	FP_ARRAY(struct text_map) text_maps;
	struct mapping_range last_anonymous;
	fp_module kernel, first_program;
	uint64_t kernel_anchor;
	struct fp_bytes proc_maps;
	struct fp_map proc_maps_by_pid; // subkey 0: the bytes from its first line to the end; 1: whether it was restored

	fp_event off_cpu;
	bool sees_returns; // to the CPU
	uint64_t unended_sleeps;

	struct companion *companion; // NULL if there is none
	bool is_companion;
	struct event_formats formats;
	struct scheduler scheduler;
	FP_ARRAY(struct ring_times) rings; // by CPU + 1
	bool has_switch_tracepoint, watches_cpus;
	bool has_scheduling; // the scheduler has been given an event

	FP_ARRAY(uint8_t) pieces; // of a large simpleperf record
	char *kallsyms;

	struct itt *itt; // NULL if no annotations lie beside it
};

// The thread, CPU and time that any record may carry besides its own fields.
struct stamp {
	int32_t pid, tid, cpu; // -1 if absent
	uint64_t time;         // 0 if absent
	bool is_appended;      // perf added the record after the run, and it has no time
};

static inline void recording_loss(struct recording *recording, const char *kind, enum fp_severity severity,
								  uint64_t count, const char *what, const char *fix)
{
	fp_count_loss(recording->sink,
				  FP_INFO(fp_loss, .kind = kind, .severity = severity, .count = count, .what = what, .fix = fix));
}

static inline const char *recording_text(struct recording *recording, struct fp_bytes bytes)
{
	return intern_text(&recording->texts, bytes);
}

// With -F or -c, perf keeps only some of a tracepoint's events.
static inline bool records_every_event(const struct attr *attr)
{
	return !(attr->flags & ATTR_FREQ) && attr->period <= 1;
}

static inline enum tracepoint_type tracepoint_type_of(const struct recording *recording, const struct attr *attr)
{
	const struct event_format *format =
		attr->type == TYPE_TRACEPOINT ? event_format_with_id(&recording->formats, attr->config) : NULL;
	return format ? format->kind->type : TP_OTHER;
}

// attrs.c
void attrs_add(struct recording *recording, struct fp_cursor attr, struct fp_cursor ids);
void attrs_add_id(struct recording *recording, uint64_t index, uint64_t id);
void attrs_rename(struct recording *recording, struct attr *attr, const char *name);
struct attr *attr_with_id(const struct recording *recording, uint64_t id);
// NULL if the record names an event that the file does not describe.
struct attr *attr_of_record(const struct recording *recording, const struct record *record);
struct stamp stamp_of_record(const struct attr *attr, const struct record *record);
// ORDER_LAST for a record that perf appended after the run.
uint64_t time_of_record(const struct recording *recording, const struct record *record);

// features.c
void read_feature(struct recording *recording, uint64_t feature, struct fp_cursor content);

// maps.c
void maps_start(struct recording *recording);
// Visits the modules at an interned path, the latest first.
#define EACH_MODULE_AT(module, recording, path) \
	for (struct mapped_module *module = latest_module_at((recording), (path)); module; \
		 module = module->same_path ? &(recording)->modules.items[module->same_path - 1] : NULL)
struct mapped_module *latest_module_at(const struct recording *recording, const char *path);
// Returns the path, interned and without " (deleted)".
const char *read_path(struct recording *recording, struct fp_cursor *body);
void map_in_process(struct recording *recording, struct fp_module_info *info, struct mapping_range range,
					uint64_t offset, uint32_t flags);
void read_map(struct recording *recording, struct record *record);
void read_kernel_symbol(struct recording *recording, struct record *record);
void read_build_id(struct recording *recording, struct record *record);

// proc_maps.c
void proc_maps_start(struct recording *recording, const struct fp_file *recorded);
// Applies a process's maps again, once, after perf's made-up fork has cleared them.
void proc_maps_restore(struct recording *recording, int32_t pid);

// moved_text.c
// Notes code that was mapped from a file.
void text_was_mapped(struct recording *recording, int32_t pid, struct text_map text);
// Maps a file's code again where the anonymous memory that was just mapped is a copy of it.
void restore_moved_text(struct recording *recording, struct mapping_range anonymous);

// losses.c
void read_lost(struct recording *recording, struct record *record);
void report_losses(struct recording *recording);

// tasks.c. A task is valid until the next call.
struct task *task_of(struct recording *recording, int32_t pid, int32_t tid);
fp_thread thread_of(struct recording *recording, struct task *task);

// lifecycle.c
void read_name(struct recording *recording, struct record *record);
void read_fork(struct recording *recording, struct record *record);
void read_exit(struct recording *recording, struct record *record);

// itt.c
// Must be called before the records are read, because it names their threads.
void itt_start(struct recording *recording, const file_group *files);
// Notes a fork or an exec. Annotations from before it belong to another program.
void itt_see_new_program(struct recording *recording, int32_t pid, uint64_t time);
// NULL if the program gave none.
const char *itt_thread_name(const struct recording *recording, const struct task *task);
void itt_finish(struct recording *recording);
void itt_destroy(struct itt *itt);

// sample.c
void read_sample(struct recording *recording, struct attr *attr, struct record *record);

// callchain.c
struct callchain {
	struct fp_capture capture; // its chains are valid until the next call of read_callchain
	uint64_t *kernel, *user;   // the same chains, to change them
	uint64_t cookie;           // not 0 if the user part comes later, in a record with this cookie
};

// Splits a recorded chain into its kernel and user parts, each with room for `spare` more entries.
void read_callchain(struct recording *recording, const struct fp_cursor *entries, bool in_kernel, size_t spare,
					struct callchain *chain);

// deferred.c
// Holds the stack back until the record with its user part arrives.
struct sampled_stack defer_stack(struct recording *recording, struct task *task, const struct attr *attr,
								 const struct callchain *chain);
// Reports the sample now, or when its stack is whole.
void add_task_sample(struct recording *recording, struct task *task, struct sampled_stack stack,
					 struct fp_sample sample);
void read_deferred_callchain(struct recording *recording, struct stamp stamp, struct record *record);
// Reports what still waits for a user part, which will not come any more, and frees the task's part in this.
void deferred_finish(struct recording *recording, struct task *task);

// registers.c. `recorded` holds one value per set bit of `mask`.
void translate_registers(struct recording *recording, uint64_t abi, uint64_t mask, const struct fp_cursor *recorded,
						 struct fp_registers *registers);

// off_cpu.c
void off_cpu_sample(struct recording *recording, const struct attr *attr, struct stamp stamp,
					struct sampled_stack stack, struct fp_cursor payload);
// Stands in for the stack of a wait that was recorded without one.
fp_stack unknown_wait_stack(struct recording *recording);
void read_switch(struct recording *recording, struct stamp stamp, const struct record *record);
void off_cpu_finish(struct recording *recording);

// scheduling.c
void read_tracing_data(struct recording *recording, struct fp_cursor content);
// Must be called whenever events were added.
void scheduling_start(struct recording *recording);
// Takes each of the kernel's records as it is read, which is before those of its time are delivered.
void scheduling_see_record(struct recording *recording, const struct record *record);
void scheduling_sample(struct recording *recording, struct stamp stamp, fp_stack stack, struct fp_cursor payload);
void scheduling_switch(struct recording *recording, struct stamp stamp, struct record *record);
void scheduling_exit(struct recording *recording, struct stamp stamp);
void scheduling_finish(struct recording *recording);

// bpf_off_cpu.c
struct bpf_wait {
	struct stamp stamp;
	uint64_t duration;
	struct fp_cursor chain;
	struct fp_cursor raw; // in the newer layout, this replaces the thread, the duration and the chain
};

// False if the sample is too short.
bool add_bpf_wait(struct recording *recording, const struct attr *attr, struct bpf_wait wait);

// simpleperf.c
void read_simpleperf_record(struct recording *recording, struct record *record);
void read_simpleperf_feature(struct recording *recording, uint64_t feature, struct fp_cursor content);
// Must be called after the maps are read, because it gives its symbols to their modules.
void read_embedded_kallsyms(struct recording *recording);

// records.c: reads the files to their ends, merged by time.
struct record_source {
	struct fp_file *file;
	uint64_t offset, end;
};

void read_records(struct recording *recording, const struct record_source *sources, size_t count);
