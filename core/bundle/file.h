// One file of an input, wherever its bytes are.
#pragma once

#include "base/digest.h"
#include "base/io/blob.h"

#include <fieldprof/array.h>
#include <fieldprof/input.h>

enum file_state {
	FILE_UNCHECKED, // there are no checksums, or it is still being read
	FILE_SOUND,
	FILE_DAMAGED,   // its checksum differs
	FILE_TRUNCATED, // the archive ends inside it; the bytes before that are there
	FILE_UNLISTED,  // the bundle's checksums leave it out
	FILE_SUSPECT,   // there are no checksums, and the archive as a whole fails its own
};

// A stream supplies the bytes of a file that is still inside its archive.
struct file_stream {
	// Reads the bytes at `position` and advances it. Returns fewer than `size` only at the end.
	size_t (*read)(struct file_stream *stream, void *buffer, size_t size);
	// Copies the member into an ordinary file with a blob, and ends the stream.
	struct fp_error *(*settle)(struct file_stream *stream);
	uint64_t position;
	struct fp_bytes head;
};

struct fp_file {
	char *path;
	struct blob blob;
	int64_t mtime;
	enum file_state state;
	struct digest digest; // empty until computed
	uint64_t checksum;    // for a file that is too large for `digest`; 0 until computed
	struct file_stream *stream;
	struct mapping contents, unpacked;
	bool is_text_whole; // fp_file_text gives the contents, not the head
	bool was_read;      // through fp_file_contents or fp_file_read
	const void *winner; // whoever made the best bid for it
};

typedef FP_ARRAY(struct fp_file *) file_list;

// Copies both paths; `host_path` may be NULL.
struct fp_file *file_create(const char *path, const char *host_path, uint64_t size, int64_t mtime);
void file_destroy(struct fp_file *file);
// Returns whether nothing speaks against its bytes, so that names may be taken from it.
bool file_is_reliable(const struct fp_file *file);
// Makes fp_file_text give the whole file. Returns false if that would add nothing, or the file is not text.
bool file_widen_text(struct fp_file *file);
// Fills in `digest` if it is empty.
struct fp_error *file_compute_digest(struct fp_file *file);

void files_sort(file_list *files);
// Looks a path up in a sorted list.
struct fp_file *files_find(const file_list *files, const char *path);
