// Maps and reads blobs.
#include "base/io/blob.h"

#include "base/io/files.h"
#include "base/io/mapped_range.h"

#include <sys/mman.h>
#include <unistd.h>

static const char *name_of(const struct blob *blob)
{
	return blob->path ? blob->path : "a temporary copy";
}

struct fp_error *blob_map(const struct blob *blob, struct mapping *mapping)
{
	FP_AUTO(close_fd) int opened = -1;
	uint64_t size = blob->size;
	*mapping = (struct mapping){.bytes = fp_bytes_of("")};
	struct stat status = {0};
	if (blob->path) {
		FP_TRY(open_regular(blob->path, &opened, &status));
		size = (uint64_t)status.st_size;
	} else {
		fstat(blob->fd, &status);
	}
	if (!size)
		return NULL;
	size_t lead = blob->offset % (size_t)sysconf(_SC_PAGESIZE);
	uint8_t *base = mmap(NULL, lead + size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE,
						 blob->path ? opened : blob->fd, (off_t)(blob->offset - lead));
	if (base == MAP_FAILED)
		return fp_error_errno("cannot map %s", name_of(blob));
	*mapping = (struct mapping){{base + lead, size},
								mapped_range_watch(base, lead + size, name_of(blob)),
								{status.st_dev, status.st_ino, blob->offset}};
	return NULL;
}

void mapping_deinit(struct mapping *mapping)
{
	if (mapping->range)
		mapped_range_unmap(mapping->range);
	*mapping = (struct mapping){0};
}

bool mapping_equals(const struct mapping *original, const struct mapping *copy)
{
	if (original->bytes.size != copy->bytes.size)
		return false;
	if (copy->place.inode && memcmp(&original->place, &copy->place, sizeof(copy->place)) == 0)
		return true;
	bool is_equal = memcmp(original->bytes.data, copy->bytes.data, copy->bytes.size) == 0;
	if (copy->range)
		mapped_range_drop_pages(copy->range);
	return is_equal;
}

struct fp_error *blob_read(const struct blob *blob, uint64_t offset, void *buffer, size_t size, size_t *got)
{
	FP_AUTO(close_fd) int opened = -1;
	struct stat status;
	*got = 0;
	if (blob->path)
		FP_TRY(open_regular(blob->path, &opened, &status));
	size = offset < blob->size ? FP_MIN(size, blob->size - offset) : 0;
	while (*got < size) {
		ssize_t count = pread(blob->path ? opened : blob->fd, (char *)buffer + *got, size - *got,
							  (off_t)(blob->offset + offset + *got));
		if (count < 0)
			return fp_error_errno("cannot read %s", name_of(blob));
		if (!count)
			break;
		*got += (size_t)count;
	}
	return NULL;
}
