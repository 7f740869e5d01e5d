// A blob says where some bytes are: in a file of their own, or in a range of an open file.
#pragma once

#include <fieldprof/cursor.h>
#include <fieldprof/error.h>

struct blob {
	const char *path; // if NULL, the bytes are at `offset` in `fd`
	int fd;
	uint64_t offset, size;
};

// A private, writable view of a blob. It outlives the file's name and descriptor. Should the file shrink or
// its disk fail, touching the lost part ends the program with a message and status 2.
struct mapping {
	struct fp_bytes bytes;
	struct mapped_range *range;
	struct file_place {
		uint64_t device, inode, offset;
	} place; // all zero if not known
};

// The size of a blob with a path is the file's size now.
struct fp_error *blob_map(const struct blob *blob, struct mapping *mapping);
void mapping_deinit(struct mapping *mapping);
// Compares two that were never written to, and leaves the pages of `copy` out of the resident memory.
bool mapping_equals(const struct mapping *original, const struct mapping *copy);
// Reads `size` bytes, fewer only at the end.
struct fp_error *blob_read(const struct blob *blob, uint64_t offset, void *buffer, size_t size, size_t *got);
