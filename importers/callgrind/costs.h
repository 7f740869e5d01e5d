// One run's events, and the costs that the lines of its files give them.
#pragma once

#include <fieldprof/importer.h>
#include <fieldprof/map.h>

#define MOST_EVENTS 64

// Where a line's cost lies. Texts are NULL where the file has "???".
struct place {
	const char *object, *file, *function;
	uint64_t entry; // the address by which Callgrind calls a function without a name, or 0
	uint64_t address, line;
	bool is_recursion; // the function was on the stack already
};

// Set `sink`, and zero the rest.
struct callgrind_run {
	struct fp_sink *sink;
	bool is_xtree, has_addresses;
	fp_thread thread;
	fp_event events[MOST_EVENTS]; // by column
	size_t event_count;
	size_t block_columns[MOST_EVENTS]; // for an xtree's bytes, the column that counts their blocks

	fp_stack callers; // in an xtree, of the stack that is being read
	bool has_unnamed_caller;
	bool has_arcs;
	uint64_t weight, unnamed_weight, entry_weight; // of all columns: in all, beyond naming, and named by entry only
	struct fp_strings event_names;
	FP_ARRAY(fp_event) event_by_name;
	struct fp_map modules;
};

// Takes the names after "events:". Returns false if there are none, or too many.
bool run_set_events(struct callgrind_run *run, struct fp_cursor names, bool has_calls);
// `costs` has a number for each event.
void run_add_cost(struct callgrind_run *run, const struct place *place, const uint64_t *costs);
void run_add_call(struct callgrind_run *run, const struct place *caller, const struct place *callee, uint64_t calls,
				  const uint64_t *costs);
// Says what limits the run, and leaves `run` ready for another.
void run_finish(struct callgrind_run *run);
