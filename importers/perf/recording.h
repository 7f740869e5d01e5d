// One perf recording while it is read, and the parts of the importer that share it.
#pragma once

#include "common/text.h"
#include "format.h"
#include "itt_files.h"

#include <fieldprof/importer.h>
#include <fieldprof/map.h>

#define MAX_ATTRS 4096

// One event as perf opened it.
struct attr {
	uint32_t type;
	uint64_t config, period;
	uint64_t sample_type, read_format, flags, branch_options, user_registers;
	uint16_t max_chain;
	unsigned stamp_size;    // of a sample's fields between its address and its period
	bool marks_leaving_cpu; // it fires at every context switch, in the thread that goes to sleep
	bool is_monotonic;      // its times are on CLOCK_MONOTONIC
	const char *name;
	fp_event event; // 0 for one that only carries maps and names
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
	fp_stack left_cpu_in;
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

	FP_ARRAY(struct task) tasks;
	struct fp_map task_by_tid;

	FP_ARRAY(struct build_id) build_ids;
	struct fp_map build_id_by_path; // by the interned path's address
	FP_ARRAY(struct mapped_module) modules;
	struct fp_map seen_modules, inode_by_path, last_module_by_path;
	FP_ARRAY(struct kernel_map) kernel_maps; // those that lie on top of the kernel's own
	fp_module kernel, first_program;
	uint64_t kernel_anchor;

	fp_event off_cpu;
	bool sees_returns; // to the CPU
	uint64_t unended_sleeps;
	uint32_t next_pid_offset; // in sched_switch's payload

	FP_ARRAY(uint8_t) pieces; // of a large simpleperf record
	char *kallsyms;

	struct itt *itt; // NULL if no annotations lie beside it
};

// What every record may carry besides its own fields.
struct stamp {
	int32_t pid, tid, cpu; // -1 if absent
	uint64_t time;         // 0 if absent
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

// attrs.c
void attrs_add(struct recording *recording, struct fp_cursor attr, struct fp_cursor ids);
void attrs_add_id(struct recording *recording, uint64_t index, uint64_t id);
void attrs_rename(struct recording *recording, struct attr *attr, const char *name);
struct attr *attr_with_id(const struct recording *recording, uint64_t id);
// NULL if the record names an event that the file does not describe.
struct attr *attr_of_record(const struct recording *recording, const struct record *record);
struct stamp signature_of_record(const struct attr *attr, const struct record *record);
uint64_t time_of_record(const struct recording *recording, const struct record *record);

// features.c
void read_feature(struct recording *recording, uint64_t feature, struct fp_cursor content);

// maps.c
void maps_start(struct recording *recording);
// Those at an interned path, the latest first.
#define EACH_MODULE_AT(module, recording, path) \
	for (struct mapped_module *module = latest_module_at((recording), (path)); module; \
		 module = module->same_path ? &(recording)->modules.items[module->same_path - 1] : NULL)
struct mapped_module *latest_module_at(const struct recording *recording, const char *path);
void read_map(struct recording *recording, struct record *record);
void read_kernel_symbol(struct recording *recording, struct record *record);
void read_build_id(struct recording *recording, struct record *record);

// tasks.c. A task is valid until the next call.
struct task *task_of(struct recording *recording, int32_t pid, int32_t tid);
fp_thread thread_of(struct recording *recording, struct task *task);
void read_name(struct recording *recording, struct record *record);
void read_fork(struct recording *recording, struct record *record);
void read_exit(struct recording *recording, struct record *record);

// itt.c
// Before the records, whose threads it names.
void itt_start(struct recording *recording, const file_group *files);
// A fork or an exec: annotations from before it are another program's.
void itt_see_new_program(struct recording *recording, int32_t pid, uint64_t time);
// NULL if the program gave none.
const char *itt_thread_name(const struct recording *recording, const struct task *task);
void itt_finish(struct recording *recording);
void itt_destroy(struct itt *itt);

// sample.c
void read_sample(struct recording *recording, const struct attr *attr, struct record *record);

// registers.c. `values` holds one per set bit of `mask`.
void translate_registers(struct recording *recording, uint64_t abi, uint64_t mask, struct fp_cursor values,
						 struct fp_registers *registers);

// off_cpu.c
void off_cpu_sample(struct recording *recording, struct stamp stamp, fp_stack stack, struct fp_cursor payload);
void read_switch(struct recording *recording, struct stamp stamp, const struct record *record);
void off_cpu_finish(struct recording *recording);

// simpleperf.c
void read_simpleperf_record(struct recording *recording, struct record *record);
void read_simpleperf_feature(struct recording *recording, uint64_t feature, struct fp_cursor content);
// After the maps, which its symbols are given to.
void read_embedded_kallsyms(struct recording *recording);

// records.c: reads the files to their ends, merged by time.
struct record_source {
	struct fp_file *file;
	uint64_t offset, end;
};

void read_records(struct recording *recording, const struct record_source *sources, size_t count);
