// The log of `fieldprof-collect watch`. Each sample has a line for the system, one for its slab caches, and one for
// each process, all of KEY=NUMBER fields.
#pragma once

#include <fieldprof/importer.h>
#include <fieldprof/map.h>

#define WATCH_HEADER "fieldprof-watch "

typedef FP_ARRAY(struct fp_reading) reading_list;

struct field {
	const char *key;
	reading_list readings;
};

// The system, its slab caches, or one life of a process.
struct subject {
	int32_t pid;
	const char *name; // the latest
	FP_ARRAY(struct field) fields;
};

// A zeroed one is empty.
struct watch_log {
	struct subject system, slab;
	FP_ARRAY(struct subject) processes;
	uint64_t samples, unfinished_samples, damaged_lines;
	struct fp_strings texts;
	struct fp_map process_numbers, field_numbers;
};

// Reads the lines after a header, up to the next one.
void watch_log_read(struct watch_log *log, struct fp_cursor *lines);
void watch_log_deinit(struct watch_log *log);
// Returns an empty list if the field was never read.
reading_list readings_of(const struct subject *subject, const char *key);
