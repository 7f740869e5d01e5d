// The kinds of leak, and the totals that Valgrind states for one process.
#pragma once

#include "common/valgrind_text.h"

enum leak_kind { LEAK_DEFINITE, LEAK_INDIRECT, LEAK_POSSIBLE, LEAK_REACHABLE, LEAK_KINDS };

struct leak_kind_names {
	const char *kind;    // in XML, and of the finding
	const char *phrase;  // in text
	const char *element; // in the XML's summary
	const char *option;  // in --show-leak-kinds
};

extern const struct leak_kind_names leak_kinds[LEAK_KINDS];

// LEAK_KINDS if a finding of this kind is no leak.
enum leak_kind leak_kind_of(const char *kind);

struct process_totals {
	int32_t pid, parent; // `parent` is 0 if not known
	const char *path;    // of the file that it was read from

	// Valgrind's ERROR SUMMARY. A forked process also counts the errors that its parent had before the fork.
	bool has_error_summary;
	uint64_t errors, contexts;
	uint64_t inherited;   // at most this many of the contexts are the parent's
	uint64_t error_count; // reports so far that are not leaks
	uint64_t missing;     // errors that other evidence shows to be absent from the file

	// Leak checks count from 0. Records of a kind are out of date if they precede that kind's `first_valid` check.
	uint32_t check, first_valid[LEAK_KINDS];
	bool check_has_records, check_lists_changes;
	uint64_t record_number, record_total; // "loss record N of M" of the last one
	uint64_t check_bytes[LEAK_KINDS];     // direct bytes in the current check's records
	uint64_t valid_bytes[LEAK_KINDS];     // and in all records that are not out of date
	uint64_t record_count[LEAK_KINDS];    // in all checks

	// The last LEAK SUMMARY, and what the HEAP SUMMARY says is in use at exit.
	bool has_leak_summary, is_summary_only;
	uint64_t summary_bytes[LEAK_KINDS], summary_blocks[LEAK_KINDS];
	uint64_t in_use_at_exit;
	uint64_t unlisted_possible; // blocks that full checks found possibly lost, and so counted, but did not list
};
