// A summary's records, and the functions with which its sources make them.
#pragma once

#include "analysis/crashes/crashes.h"
#include "analysis/diff/fleet.h"
#include "analysis/findings/findings.h"
#include "analysis/heap/heap.h"
#include "analysis/trust.h"

// Conclusions are ranked by kind first. Within a kind they keep the order in which they were added.
enum conclusion_kind {
	CONCLUSION_CRASH,
	CONCLUSION_DEADLOCK,
	CONCLUSION_ERROR,
	CONCLUSION_GROWTH,
	CONCLUSION_LEAK,
	CONCLUSION_STALL,
	CONCLUSION_CPU,
	CONCLUSION_HEAP,
	CONCLUSION_BOARD,
};

// Its texts are the summary's or the profile's.
struct conclusion {
	enum conclusion_kind kind;
	const char *headline;       // a sentence with a figure, without its full stop
	struct stack_frame site;    // an own frame where the stack has any; zeroed if there is no place
	uint32_t stack;             // that explains it, or 0
	double path_share;          // of the figure that comes through that stack's callers; 0 stands for all
	const char *thread;         // or NULL
	double share;               // of the whole that the headline names; negative if there is none
	const char *next;           // a command that shows more, from suggested_command
	const char *next_recording; // a command for the board that would find the cause, or NULL
	// These lead the page to the evidence, where they apply.
	const char *event, *fingerprint;
	uint32_t run;
	uint32_t stalled_thread; // with `stall_start`, in nanoseconds after the run's start
	int64_t stall_start;
	// A caveat of this kind says the same, so people are not shown both.
	const char *caveat_kind;
	// For a fleet, conclusion_spread fills these in.
	size_t board_count, release_count;
	const char *spread;   // such as "on 18 of 20 boards, in 2 of 3 releases"
	const char *outliers; // the boards on which it is unusually large or small, or NULL
};

// The caller fills in the members up to `options`.
struct summary {
	const struct selection *selection; // under the user's filters, with the default event
	const struct trust *trust;
	const struct findings *findings;
	const heap_runs *heaps;
	const struct crashes *crashes;
	const char *input, *options; // as a shell takes them; each option has a blank in front

	string_list overview; // sentences that set the scene, or that say what is sound
	FP_ARRAY(struct conclusion) conclusions;
	struct fp_strings strings;
};

#define summary_text(summary, ...) fp_intern_format(&(summary)->strings, __VA_ARGS__)
// Keeps `text` as long as the summary, and frees it.
const char *summary_keep(struct summary *summary, char *text);
// Returns a line such as "fieldprof tree slow.tar.gz --function parse". The words are quoted as a shell needs.
#define suggested_command(summary, command, ...) \
	suggested_command_of((summary), (command), (const char *const[]){__VA_ARGS__, NULL})
const char *suggested_command_of(struct summary *summary, const char *command, const char *const *words);
// Returns "parse (app.c:31)", or as much of that as is known.
const char *summary_place(struct summary *summary, const struct stack_frame *frame);
// Returns the shortest form of the frame's function that commands take, or NULL if it has no name.
const char *summary_function(struct summary *summary, const struct stack_frame *frame);

// Returns the new record, which has no share yet. It moves when the next one is added.
struct conclusion *summary_add(struct summary *summary, enum conclusion_kind kind, const char *headline);
// Says on how many boards and releases the conclusion holds, unless there is only one recording. `fleet` has the
// recordings that could have shown it. It holds for those whose amount per exposure is above `least`.
void conclusion_spread(struct summary *summary, struct conclusion *conclusion, struct fleet *fleet, double least);
const char *conclusion_kind_name(enum conclusion_kind kind);
