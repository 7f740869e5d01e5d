// The source files that the header of a line program lists. libdw 0.188 gives them only after it has decoded and sorted
// all of the program's rows, which takes longer than all the rest of a lookup.
#pragma once

#include <fieldprof/array.h>
#include <fieldprof/cursor.h>

// The sections that a header's names may lie in.
struct line_strings {
	struct fp_cursor line_str, str, supplement_str;
};

// A file or a folder.
struct line_entry {
	struct fp_bytes name;
	uint64_t folder;
	const uint8_t *md5; // 16 bytes, or NULL
};

typedef FP_ARRAY(struct line_entry) line_entries;

// Both lists are indexed by the numbers that the DWARF uses.
struct line_files {
	line_entries folders, files;
	bool first_folder_is_implied; // before DWARF 5, folder 0 is the unit's own
};

// `header` starts at the table of folders. A damaged header gives no files.
void line_files_read(struct fp_cursor header, unsigned version, unsigned offset_size,
					 const struct line_strings *strings, struct line_files *files);
// Returns a file's whole path, which the caller frees, or NULL if it is not known. `unit_folder` may be NULL.
char *line_files_path(const struct line_files *files, uint64_t number, const char *unit_folder);
void line_files_deinit(struct line_files *files);
