// Finds source files. They come only from paths that the user named and from the store, never from a host path merely
// because a debug file names it.
#pragma once

#include "symbols/paths/search_paths.h"

struct source_options {
	string_list folders;
	string_list maps; // "OLD=NEW"
};

struct source_text {
	const char *found_at;            // for people
	FP_ARRAY(struct fp_bytes) lines; // without their ends; untrusted, and not always UTF-8
	struct fp_bytes bytes;
	bool has_changed; // it differs from the checksum that it was asked for with
};

// What is known of a source file besides its path. Each may be NULL.
struct source_hints {
	const char *build_id; // of the module that was compiled from it
	const char *md5;      // in hex, from DWARF 5
};

// Fails for a malformed map, or a folder that is not there.
struct fp_error *source_options_check(const struct source_options *options);

// The options must outlive the result.
struct sources *sources_create(const struct source_options *options, const struct symbol_options *symbols);
void sources_destroy(struct sources **sources);
// Finds the file that debug information or a tool calls `path`. Returns NULL if `path` is NULL or is not found. The
// text lasts as long as `sources`.
const struct source_text *sources_find(struct sources *sources, const char *path);
const struct source_text *sources_find_with(struct sources *sources, const char *path, struct source_hints hints);
// Frees every text found so far.
void sources_forget(struct sources *sources);

// Lines count from 1. One that the file does not have is empty.
static inline struct fp_bytes source_line(const struct source_text *text, size_t number)
{
	return number && number <= text->lines.count ? text->lines.items[number - 1] : fp_bytes_of("");
}
