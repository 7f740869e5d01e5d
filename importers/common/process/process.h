// A process at one moment, as a core or a snapshot shows it: its regions, some of its memory, and its threads.
#pragma once

#include <fieldprof/importer.h>
#include <fieldprof/map.h>

struct region {
	uint64_t start, end;
	unsigned permissions; // of PF_R, PF_W and PF_X
	const char *path;     // NULL for anonymous memory
	uint64_t offset, inode;
	fp_module module;     // for code, once the process is reported
	const char *identity; // its line of FP_FACT_FILES_OF_CORE
	uint64_t base;        // where that module's first mapping starts
};

struct saved_memory {
	uint64_t address;
	struct fp_bytes bytes;
};

typedef FP_ARRAY(struct saved_memory) saved_list;

struct process_thread {
	int32_t tid;
	int32_t outer_tid; // outside its PID namespace, or 0
	const char *name, *state, *wait_channel, *register_text;
	struct fp_registers registers; // none are known of a thread that was running
	bool is_in_thumb_code;
	uint64_t system_call, arguments[3];      // that it is blocked in, if any
	FP_ARRAY(const char *) kernel_functions; // the innermost first
};

struct process {
	struct fp_memory memory; // first, so that its hook can find the rest
	enum fp_arch arch;
	bool big_endian;
	unsigned word_size;
	int32_t pid;
	const char *name;
	uint64_t vdso, program_address; // the latter lies somewhere in the program; either may be 0
	FP_ARRAY(struct region) regions;
	saved_list dumped, copied; // in the core, and by the collector
	FP_ARRAY(struct process_thread) threads;
	struct fp_map region_by_start, thread_by_tid;
	struct fp_map listed_build_ids; // from a path to an ID in hex, both as ids in `strings`
	struct fp_strings strings;
};

void process_init(struct process *process);
void process_deinit(struct process *process);
// Takes the architecture from the start of an ELF file. Returns its e_type, or 0 if it is no ELF file.
unsigned process_read_elf_identity(struct process *process, struct fp_bytes file);

// Returns the region that starts there, which is added as code if it is new. It moves when the next one is added.
struct region *process_add_region(struct process *process, uint64_t start, uint64_t end);
// Likewise.
struct process_thread *process_add_thread(struct process *process, int32_t tid);
// Returns NULL if there is no such thread.
struct process_thread *process_find_thread(const struct process *process, int32_t tid);

// The functions below need this to have been called after the last addition.
void process_sort(struct process *process);
const struct region *process_region_at(const struct process *process, uint64_t address);
// Returns a cursor from the address up to the next gap in what was saved.
struct fp_cursor process_read(const struct process *process, uint64_t address);
// Returns false if the stack pointer is not known.
bool thread_stack_pointer(const struct process_thread *thread, uint64_t *address);
