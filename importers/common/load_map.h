// Which object lay where in each process, as Valgrind's log tells with -v -v.
#pragma once

#include "common/valgrind_text.h"

// Each frame is looked for among all objects of its process, so their number is limited.
#define MOST_LOADS 4096

struct load {
	const char *path;
	uint64_t bias;            // run-time address less ELF address
	uint64_t text, text_size; // at run time; the size is 0 until an unloading tells it
	bool is_unloaded;
};

typedef FP_ARRAY(struct load) load_list;

// One program in one process: an exec starts another of these.
struct logged_process {
	int32_t pid, parent; // `parent` is 0 if not known
	uint32_t earlier;    // index + 1 of the program that had this pid before
	const char *command;
	bool is_logged;  // it wrote to the log itself
	bool is_started; // by Valgrind or an exec; otherwise it is a fork, with its parent's objects
	load_list loads;
	const char *being_read;
};

// Set `texts`, and zero the rest.
struct load_map {
	struct fp_strings *texts;
	FP_ARRAY(struct logged_process) processes; // in order of appearance
	struct fp_map latest_by_pid;
	const char *arch, *version;    // NULL until the log tells; `arch` as from uname
	FP_ARRAY(uint32_t) with_loads; // indexes of processes
	bool is_over_limit;
};

void load_map_take_line(struct load_map *map, const struct log_line *line);
void load_map_set_parent(struct load_map *map, int32_t pid, int32_t parent);
// The latest program in that process, or NULL.
const struct logged_process *load_map_process(const struct load_map *map, int32_t pid);
// Replaces `loads` with all that the process may have had so far, its own and inherited. If those are more
// than MOST_LOADS, it leaves none and returns false.
bool load_map_loads(const struct load_map *map, int32_t pid, load_list *loads);
// Fails if the log at `path` has gone past MOST_LOADS.
struct fp_error *load_map_check(const struct load_map *map, const char *path);
void load_map_deinit(struct load_map *map);
// Returns the version in "Using Valgrind-3.19.0 and LibVEX"; NULL for any other line.
const char *version_in_banner(struct fp_strings *texts, struct fp_cursor line);
