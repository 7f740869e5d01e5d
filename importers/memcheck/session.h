// One run of Memcheck while its files are read. Reports wait here for their counts, which come last.
#pragma once

#include "common/valgrind_stacks.h"

struct report {
	int32_t pid, tid; // -1 if not known
	const char *process, *thread_name;
	const char *kind, *what;
	uint64_t count, bytes, indirect_bytes, blocks;
	size_t first_stack, stack_count; // in the session's stacks
	fp_stack weighed;                // where `top` and the like count it
};

struct session {
	struct fp_sink *sink;
	struct fp_strings texts;
	struct load_map map;
	struct stack_builder builder;
	FP_ARRAY(struct report) reports;
	FP_ARRAY(struct fp_finding_stack) stacks;
	const char *command;
	bool keeps_debuginfo;
	bool is_other_tool;                 // Helgrind or DRD, which look for no leaks
	bool shows_allocator_use;           // some file would have told of an allocation
	bool saw_allocation, skipped_leaks; // the latter: it was told not to look for leaks
	uint64_t leaked_in_summaries;
};

void session_init(struct session *session, struct fp_sink *sink, const char *source);
// Hands all reports to the sink.
void session_finish(struct session *session);
void session_deinit(struct session *session);

// Notes one of Valgrind's command-line options.
void session_take_option(struct session *session, struct fp_cursor option);
// Notes a process's command line, and returns its program's name.
const char *session_take_command(struct session *session, struct fp_cursor command);
// Starts a report, to which stacks are added. Returns its index.
size_t session_add_report(struct session *session, struct report report);
// Adds a stack to the last report, or with no frames a remark. The builder must have the loads of its process.
void session_add_stack(struct session *session, const char *title, const struct raw_frame *frames, size_t count);
// Reads "128 (32 direct, 96 indirect) bytes in 1 blocks are ...", and leaves `text` after "are ".
bool read_leak_sizes(struct fp_cursor *text, struct report *report);
// `what` is a format.
void session_count_loss(struct session *session, struct fp_loss loss, ...);
void session_count_refusal(struct session *session);

// xml.c
struct fp_error *read_xml(struct session *session, struct fp_file *file);
// text.c: a log, whether it holds the reports or only goes with XML.
struct fp_error *read_text(struct session *session, struct fp_file *file);
bool log_goes_with_xml(struct fp_file *file);
