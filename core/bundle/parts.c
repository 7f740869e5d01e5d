#include "bundle/parts.h"

#include "base/files.h"
#include "base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

// How far past a gap to look for further parts.
#define LONGEST_GAP 100

static char *part_name(const char *stem, size_t number)
{
	return fp_format("%s.%03zu", stem, number);
}

// gzip, zstd, or the collector's plain tar.
static bool starts_a_bundle(const char *path)
{
	FP_AUTO(close_fd) int fd = -1;
	struct stat status;
	struct fp_error *error = open_regular(path, &fd, &status);
	uint8_t head[16];
	ssize_t size = error ? 0 : read(fd, head, sizeof(head));
	fp_error_free(error);
	struct fp_bytes bytes = {head, size > 0 ? (size_t)size : 0};
	return fp_bytes_start_with(bytes, "\x1f\x8b\x08") || fp_bytes_start_with(bytes, "\x28\xb5\x2f\xfd") ||
		   fp_bytes_start_with(bytes, "bundle/manifest");
}

static char *stem_of(const char *path)
{
	const char *dot = strrchr(base_name(path), '.');
	if (access(path, F_OK) != 0)
		return fp_strdup(path);
	bool is_numbered = dot && strlen(dot + 1) >= 3 && !dot[1 + strspn(dot + 1, "0123456789")];
	// Whole files may be numbered too.
	if (!is_numbered || (strcmp(dot, ".001") != 0 && starts_a_bundle(path)))
		return NULL;
	return fp_strndup(path, (size_t)(dot - path));
}

struct fp_error *parts_find(const char *path, struct parts *parts)
{
	FP_AUTO_FREE char *stem = strcmp(path, "-") == 0 ? NULL : stem_of(path);
	if (!stem)
		return NULL;
	FP_AUTO_FREE char *first = part_name(stem, 1);
	FP_AUTO_FREE char *second = part_name(stem, 2);
	bool lacks_first = access(first, F_OK) != 0 && strstr(base_name(stem), ".tar");
	if (!lacks_first && (!starts_a_bundle(first) || starts_a_bundle(second)))
		return NULL;
	for (size_t number = 1; number <= parts->count + LONGEST_GAP; number++) {
		FP_AUTO_FREE char *name = part_name(stem, number);
		struct stat status;
		if (stat(name, &status) != 0 || !S_ISREG(status.st_mode))
			continue;
		if (number != parts->count + 1)
			return fp_error_new("part %s.%03zu is missing", base_name(stem), parts->count + 1);
		parts->paths = fp_realloc((void *)parts->paths, number, sizeof(*parts->paths));
		parts->paths[parts->count++] = FP_MOVE(name);
		parts->size += (uint64_t)status.st_size;
	}
	return NULL;
}

// libarchive's own reader of several files crashes when its look-ahead spans small ones (3.6).
struct reader {
	const struct parts *parts;
	size_t next;
	int fd;
	uint8_t block[1 << 18];
};

static la_ssize_t read_parts(struct archive *archive, void *context, const void **block)
{
	struct reader *reader = context;
	*block = reader->block;
	ssize_t size = reader->fd < 0 ? 0 : read(reader->fd, reader->block, sizeof(reader->block));
	while (!size && reader->next < reader->parts->count) {
		close_fd(&reader->fd);
		reader->fd = open(reader->parts->paths[reader->next++], O_RDONLY | O_CLOEXEC);
		size = reader->fd < 0 ? -1 : read(reader->fd, reader->block, sizeof(reader->block));
	}
	if (size < 0)
		archive_set_error(archive, errno, "%s: %s", reader->parts->paths[reader->next - 1], strerror(errno));
	return size;
}

static int close_parts(struct archive *archive, void *context)
{
	(void)archive;
	struct reader *reader = context;
	close_fd(&reader->fd);
	free(reader);
	return ARCHIVE_OK;
}

int parts_open(const struct parts *parts, struct archive *archive)
{
	struct reader *reader = FP_NEW(struct reader);
	reader->parts = parts;
	reader->fd = -1;
	return archive_read_open(archive, reader, NULL, read_parts, close_parts);
}

void parts_deinit(struct parts *parts)
{
	for (size_t i = 0; i < parts->count; i++)
		free(parts->paths[i]);
	free((void *)parts->paths);
}
