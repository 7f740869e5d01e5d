// The heap profiles of jemalloc and gperftools. Both write a file for each dump: counts by stack, and then the
// process's maps. The dumps of one process are one run, with a snapshot for each.
#pragma once

#include <fieldprof/array.h>
#include <fieldprof/importer.h>

enum dump_count { LIVE_BLOCKS, LIVE_BYTES, ALL_BLOCKS, ALL_BYTES, DUMP_COUNTS };

struct dump_record {
	uint64_t counts[DUMP_COUNTS]; // as written, which may be of a sample
	struct fp_bytes addresses;    // in hex, the innermost first
};

struct heap_dump {
	uint64_t sampling_interval; // the mean number of bytes between sampled allocations; 0 if all were counted
	FP_ARRAY(struct dump_record) records;
	struct fp_bytes pending; // for a format that gives a stack before its counts
};

// Where a file's name puts it.
struct dump_name {
	size_t series_length; // of the start of its path, which all dumps of its process share
	uint64_t number;
	int32_t pid; // -1 if not known
};

struct dump_format {
	const char *tool;
	// Both return false if the line is not theirs.
	bool (*take_header)(struct heap_dump *dump, struct fp_cursor line);
	bool (*take_line)(struct heap_dump *dump, struct fp_cursor line);
	// Returns false if the file has been renamed.
	bool (*parse_name)(const char *path, struct dump_name *name);
};

// Reads "12: 3456 [78: 9012]".
bool read_dump_counts(struct fp_cursor *text, uint64_t counts[DUMP_COUNTS]);
// Takes ".PART" off the end of a path of `*length` bytes. Returns false if the file's name has no such part.
bool take_last_part(const char *path, size_t *length, struct fp_cursor *part);

// `phrase` is one that the header contains.
int bid_on_heap_dump(struct fp_file *file, const struct dump_format *format, const char *phrase);
struct fp_error *import_heap_dumps(struct fp_sink *sink, struct fp_input *input, const struct dump_format *format);
