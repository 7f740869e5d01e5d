// What stands behind the importer interface while one input is read. Samples go to the database as they come; all else
// is small, or interned, and waits here for sink_store. Ids are indexes + 1 into these arrays.
#pragma once

#include "bundle/input.h"
#include "bundle/module_list.h"
#include "index/db/bulk.h"
#include "index/db/sample_log.h"
#include "index/sink/address_space.h"
#include "symbols/match/finder.h"
#include "unwind/unwind.h"

struct sink_run {
	const char *importer, *source;
	fact_list facts;
	int64_t first_time, last_time;
	uint64_t guessed_stacks;
};

struct sink_loss {
	uint32_t run; // 0 for the whole input
	struct fp_loss loss;
};

struct sink_event {
	uint32_t run;
	const char *name;
	enum fp_unit unit;
};

struct sink_thread {
	uint32_t run;
	int32_t pid, tid;
	const char *process, *name;
};

struct sink_module {
	uint32_t run;
	struct module_identity identity;
	const char *content;        // the checksum of the bundle's copy, if that is known to be what ran
	symtab given;               // symbols from the tool
	struct module_files *files; // once it was needed
	struct unwind_tables *tables;
};

struct sink_location {
	uint64_t address;
	fp_module module;
	uint8_t kind;
	bool is_caller, has_site;
	uint32_t first_name, name_count;
	struct site site;
};

struct sink_stack {
	fp_stack callers;
	fp_location location;
	uint64_t hash; // of all its locations
};

struct sink_finding {
	uint32_t run;
	struct fp_finding finding; // its stacks start at `first_stack`
	size_t first_stack;
};

struct sink_snapshot {
	uint32_t run;
	struct fp_snapshot snapshot; // its allocations start at `first_allocation`
	size_t first_allocation;
};

struct sink_marker {
	uint32_t run;
	struct fp_marker marker;
};

// The highest ids that the database held before this input.
struct id_bases {
	int64_t run, event, thread, stack;
};

struct fp_sink {
	struct db *db;
	struct search_paths *paths;
	const struct container *container;
	struct module_list listed;
	struct id_bases bases;

	const char *importer;
	const struct fp_input *input;
	// Evidence came too late for a decision that was already made: the input must be read again, not as a stream.
	bool must_restart;
	// The first limit that was passed. The importer reads on, and then the whole input is refused.
	struct fp_error *refusal;
	uint64_t copied_facts;

	struct fp_strings strings;
	struct fp_map keys; // numbers tuples, for interning things with long keys
	FP_ARRAY(struct sink_run) runs;
	FP_ARRAY(struct sink_loss) losses;
	FP_ARRAY(struct sink_event) events;
	FP_ARRAY(struct sink_thread) threads;
	FP_ARRAY(struct sink_module) modules;
	FP_ARRAY(struct sink_location) locations;
	FP_ARRAY(struct fp_name) names;
	FP_ARRAY(struct sink_stack) stacks;
	FP_ARRAY(struct fp_arc) arcs;
	FP_ARRAY(struct sink_finding) findings;
	FP_ARRAY(struct fp_finding_stack) finding_stacks;
	FP_ARRAY(struct sink_snapshot) snapshots;
	FP_ARRAY(struct fp_allocation) allocations;
	FP_ARRAY(struct sink_marker) markers;
	struct fp_map loss_ids, thread_ids, module_ids, location_ids, named_location_ids, stack_ids;
	struct sample_log *samples; // NULL until there is one
	struct capturer *capturer;
};

// Nothing else may use `db` until sink_stop.
struct fp_sink *sink_create(struct db *db, struct search_paths *paths, const struct container *container);
// Waits until the samples are in the database.
void sink_stop(struct fp_sink *sink);
void sink_destroy(struct fp_sink **sink);

// Interns a text from the input, which must be within the limit. NULL stays NULL, or 0.
uint32_t sink_text_id(struct fp_sink *sink, const char *text);
const char *sink_text(struct fp_sink *sink, const char *text);
// Sets `refusal` if a stack is deeper than the limit.
void sink_check_depth(struct fp_sink *sink);
// Returns the current run's id. An importer that began none gets one.
uint32_t sink_run(struct fp_sink *sink);
// As fp_count_loss, for any run or for the whole input.
void sink_count_loss(struct fp_sink *sink, uint32_t run, struct fp_loss loss);
// Returns a small number for the pair, the same each time.
uint32_t sink_key(struct fp_sink *sink, uint64_t key, uint32_t subkey);
// A location without names.
fp_location sink_location(struct fp_sink *sink, fp_module module, enum fp_address_kind kind, uint64_t address,
						  bool is_caller);
// As fp_push_frame for each of `frames` (leaf first), but with one look-up for a stack that is already known.
// `depth` is at most twice MAX_STACK_DEPTH.
fp_stack sink_push_frames(struct fp_sink *sink, fp_stack callers, const fp_location *frames, size_t depth);
// Adds what the run has said of its board by now.
void sink_complete_identity(const struct fp_sink *sink, struct sink_module *module);
// Searches for the module's files on first use.
struct module_files *sink_module_files(struct fp_sink *sink, fp_module module);
// A stack has gone through the kernel, so its names will be needed.
void sink_expect_kernel(struct fp_sink *sink);
// Returns NULL if the module has no file to take tables from.
struct unwind_tables *sink_tables(struct fp_sink *sink, fp_module module);
void capturer_destroy(struct capturer *capturer);

// An id from an importer, or 0 if it is none that was handed out.
#define SINK_ID(array, id) ((id) <= (array)->count ? (id) : 0)

// The database row of an id, for a bulk insert.
#define SINK_ROW(sink, table, id) ((id) ? (sink)->bases.table + (id) : BULK_NULL)

// Copies a struct from an importer of any age: fields that it does not know read as zero.
#define SINK_TAKE(pointer) \
	({ \
		__auto_type sink_given = (pointer); \
		__typeof__(((void)0, *sink_given)) sink_taken; \
		if (sink_given->size >= sizeof(sink_taken)) { \
			sink_taken = *sink_given; \
		} else { \
			memset(&sink_taken, 0, sizeof(sink_taken)); \
			memcpy(&sink_taken, sink_given, sink_given->size); \
		} \
		sink_taken; \
	})
