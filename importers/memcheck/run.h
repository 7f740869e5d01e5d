// One run of Memcheck while its files are read. Reports wait here for their counts, which come last.
#pragma once

#include "common/valgrind_stacks.h"
#include "memcheck/parents.h"
#include "memcheck/process_totals.h"

// Sets of leak kinds have a bit for each. By default Valgrind lists, and counts as errors, these two.
#define DEFAULT_LEAK_KINDS (1U << LEAK_DEFINITE | 1U << LEAK_POSSIBLE)
#define ALL_LEAK_KINDS ((1U << LEAK_KINDS) - 1)

struct report {
	int32_t pid, tid; // -1 if not known
	const char *process, *thread_name;
	const char *kind, *what;
	uint64_t count, bytes, indirect_bytes, blocks;
	size_t first_stack, stack_count; // in the run's stacks
	fp_stack weighed;                // where `top` and the like count it
	uint32_t totals;                 // its process, as an index in the run's totals
	uint32_t check;                  // for a loss record, the leak check that listed it
	bool is_replaced;                // by a record of a later check
};

struct memcheck_run {
	struct fp_sink *sink;
	struct fp_strings texts;
	struct load_map map;
	struct stack_builder builder;
	FP_ARRAY(struct report) reports;
	FP_ARRAY(struct fp_finding_stack) stacks;
	const char *command;
	bool keeps_debuginfo;
	bool is_other_tool;       // Helgrind or DRD, which look for no leaks
	bool shows_allocator_use; // some file would have told of an allocation
	bool saw_allocation;
	bool shows_options; // else the members that follow are only Valgrind's defaults
	bool skipped_leaks; // --leak-check=no
	unsigned shown_leak_kinds, error_leak_kinds;
	bool tracks_descriptors, ignores_undefined_values;
	FP_ARRAY(struct process_totals) totals;
	struct fp_map latest_records; // index + 1 of the last loss record of each process, stack and kind
	struct log_folder *folder;
};

void memcheck_init(struct memcheck_run *run, struct fp_sink *sink, struct log_folder *folder, const char *source);
// Hands all reports to the sink. The totals must have been settled.
void memcheck_finish(struct memcheck_run *run);
void memcheck_deinit(struct memcheck_run *run);

// Notes one of Valgrind's command-line options.
void memcheck_take_option(struct memcheck_run *run, struct fp_cursor option);
// Notes a process's command line, and returns its program's name.
const char *memcheck_take_command(struct memcheck_run *run, struct fp_cursor command);
// Starts a report, to which stacks are added. Returns its index.
size_t memcheck_add_report(struct memcheck_run *run, struct report report);
// Adds a stack to the last report, or with no frames a remark. The builder must have the loads of its process.
void memcheck_add_stack(struct memcheck_run *run, const char *title, const struct raw_frame *frames, size_t count);
// Reads "128 (32 direct, 96 indirect) bytes in 1 blocks are ...", and leaves `text` after "are ".
bool read_leak_sizes(struct fp_cursor *text, struct report *report);
// Counts a loss whose `what` is a printf format for the further arguments.
void memcheck_count_loss(struct memcheck_run *run, struct fp_loss loss, ...);
// Counts that Valgrind did not start the program.
void memcheck_count_refusal(struct memcheck_run *run);

// Reads one XML file into the run (xml.c).
struct fp_error *read_memcheck_xml(struct memcheck_run *run, struct fp_file *file);
// Reads a text log, whether it holds the reports or only goes with XML (text.c).
struct fp_error *read_memcheck_log(struct memcheck_run *run, struct fp_file *file);
bool log_goes_with_xml(struct fp_file *file);
