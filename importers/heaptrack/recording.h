// One recording of heaptrack's, read line by line. Each line is a letter and fields in hex.
#pragma once

#include "heaptrack/history.h"
#include "heaptrack/traces.h"

struct heaptrack_header {
	uint64_t version, format;
};

// Set `sink` and `arch`, and zero the rest.
struct recording {
	struct fp_sink *sink;
	enum fp_arch arch;
	struct traces traces;
	struct history history;
	struct live_blocks blocks;     // of the raw form
	FP_ARRAY(struct block) shapes; // the sizes and stacks to which the interpreted form refers by number
	uint32_t site_without_stack;   // index + 1
	const char *command;
	bool is_raw, is_attached;
	bool has_lost_count; // a numbered line was damaged, so later ones cannot be told apart
	uint64_t damaged_lines, stray_lines;
};

// Reads "v 10400 3".
bool heaptrack_header_parse(struct fp_cursor line, struct heaptrack_header *header);
struct fp_error *recording_begin(struct recording *recording, const char *path, struct heaptrack_header header);
// Reads lines up to their end, or up to the header of another recording.
void recording_read(struct recording *recording, struct fp_cursor *lines);
// Returns how many things it holds in memory.
size_t recording_size(const struct recording *recording);
// `pid` is -1 if it is not known.
void recording_report(struct recording *recording, int32_t pid);
void recording_deinit(struct recording *recording);
