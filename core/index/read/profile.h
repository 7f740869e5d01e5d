// An index in memory: everything but its weights. Arrays are indexed by the index's own ids, and element 0 stands for
// "none". Every id in them has been checked, so analyses follow them freely. Equal texts are equal pointers.
#pragma once

#include "base/facts.h"
#include "base/text.h"
#include "index/db/database.h"
#include "symbols/module_files.h"

#include <fieldprof/trace.h>

struct naming_options {
	bool no_inline, no_demangle;
	string_list own; // globs of the modules or source paths that are the user's own code; none leaves that to a guess
};

struct run {
	bool exists;
	uint32_t bundle_id;
	const char *bundle, *importer, *source;
	bool is_from_bundle;
	fact_list facts;
	const char *board;   // that fact, as a text of the profile
	const char *release; // the tag `release`, else the tag `version`, else the OS release
	bool has_times;
	bool is_traced; // it has spans
	int64_t first_time, last_time;
};

struct event {
	uint32_t run;
	const char *name; // NULL for an unused id
	enum fp_unit unit;
	unsigned flags; // of enum fp_event_flag
	bool has_totals, has_cpus;
};

struct thread {
	uint32_t run;
	int32_t pid, tid; // -1 if not known
	const char *process, *name;
	bool is_traced;
};

// The name of a trace's marker or interrupt.
struct span_label {
	const char *name;
	enum fp_label_kind kind;
	int32_t number; // -1 if it has none
};

struct module {
	const char *path, *build_id, *file, *reason;
	const char *shared_name; // what its versions across a fleet are called together, or NULL
	enum fp_module_kind kind;
	enum fp_arch arch; // of its file
	enum symbol_status status;
	enum module_reason reason_code;
	bool verified;
	bool is_tool_runtime; // the profiling tool loaded it into the program
};

// Code without a name is told apart by the entry of its module's unwind table that covers it.
struct code_range {
	const char *name; // such as "[app+0x1a40]"; NULL if there is no such entry
	uint64_t start;
};

struct frame {
	const char *function, *file; // NULL if not known
	const char *symbol;
	uint32_t line;
	uint8_t code;            // where code_of_frame keeps its answer
	struct code_range range; // only without `function`
};

struct location {
	uint32_t module;
	uint32_t first_frame, frame_count; // at least one; the innermost inlined function first
	uint8_t kind;                      // enum fp_address_kind
	bool is_caller, has_elf_address;
	uint64_t address; // the ELF address if that is known, else the tool's
};

struct stack {
	uint32_t parent, location; // a parent's id is lower
};

// What the frame filters made of the recorded stacks. The stacks that they made follow those in the same array.
struct stack_map {
	uint32_t *shown;  // by recorded id; NULL if there are no filters
	bool *is_dropped; // by recorded id
	size_t count;     // of recorded ids
	bool drops_stacks;
	// By recorded location, for the ends of arcs; NULL if the filters leave every frame.
	bool *is_location_left_out, *is_location_focused;
};

struct profile {
	struct db *db; // borrowed, and for the readers in this folder alone
	struct fp_strings strings;
	FP_ARRAY(struct run) runs;
	FP_ARRAY(struct event) events;
	FP_ARRAY(struct thread) threads;
	FP_ARRAY(struct span_label) labels;
	FP_ARRAY(struct module) modules;
	FP_ARRAY(struct location) locations;
	FP_ARRAY(struct frame) frames;
	FP_ARRAY(struct stack) stacks;
	string_list own_globs; // borrowed
	struct stack_map stack_map;
	size_t recorded_stack_count; // set once a frame filter has added stacks
};

struct fp_error *profile_load(struct db *db, struct naming_options naming, struct profile *profile);
void profile_deinit(struct profile *profile);
void stack_map_deinit(struct stack_map *map);
// Returns and clears the failure of any reader since the last call.
struct fp_error *profile_status(const struct profile *profile);

// An id read from the database, or 0 if it is out of range.
#define PROFILE_ID(array, id) ((uint64_t)(id) < (array)->count ? (uint32_t)(id) : 0)

// Returns the stack that stands for this one under the frame filters.
static inline uint32_t stack_shown(const struct profile *profile, uint32_t stack)
{
	return stack < profile->stack_map.count ? profile->stack_map.shown[stack] : stack;
}

static inline bool stack_is_dropped(const struct profile *profile, uint32_t stack)
{
	return stack < profile->stack_map.count && profile->stack_map.is_dropped[stack];
}

static inline const struct location *leaf_of(const struct profile *profile, uint32_t stack)
{
	return &profile->locations.items[profile->stacks.items[stack].location];
}

static inline const struct frame *frames_of(const struct profile *profile, const struct location *location)
{
	return &profile->frames.items[location->first_frame];
}

// Returns the function's name, or else that of its range, or NULL.
static inline const char *frame_title(const struct frame *frame)
{
	return frame->function ? frame->function : frame->range.name;
}

// Returns the frame that is not inlined.
static inline const struct frame *physical_frame(const struct profile *profile, const struct location *location)
{
	return frames_of(profile, location) + location->frame_count - 1;
}
