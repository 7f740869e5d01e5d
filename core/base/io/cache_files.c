// Names, checks and evicts the files of the cache.
#include "base/io/cache_files.h"

#include "base/digest.h"
#include "base/io/atomic_file.h"
#include "base/io/checksum.h"
#include "base/io/files.h"
#include "base/io/mapped_range.h"
#include "base/text.h"
#include "base/threads.h"
#include "base/version.h"

#include <fcntl.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define DEFAULT_LIMIT_MB 4096
#define ABANDONED_AFTER_SECONDS 86400
#define POPULATE_STEP (4 << 20)

char *cache_folder(void)
{
	return xdg_folder("XDG_CACHE_HOME", ".cache");
}

char *cache_entry_path(const char *folder, const char *key, const char *extension)
{
	FP_AUTO_FREE char *cache = cache_folder();
	if (!cache)
		return NULL;
	FP_AUTO_FREE char *versioned = fp_format("%s %s", FIELDPROF_VERSION, key);
	char *path = fp_format("%s/%s/%.32s%s", cache, folder, digest_of(fp_bytes_of(versioned)).hex, extension);
	fp_error_free(make_parents(path, 0700));
	return path;
}

struct fp_error *cache_seal(int fd)
{
	uint64_t checksum;
	off_t size = lseek(fd, 0, SEEK_END);
	if (size < 0)
		return fp_error_errno("cannot write");
	FP_TRY(checksum_of_blob(&(struct blob){.fd = fd, .size = (uint64_t)size}, &checksum));
	return write_all(fd, &checksum, sizeof(checksum));
}

struct fp_error *cache_write(const char *path, struct fp_bytes bytes)
{
	FP_AUTO(atomic_file_deinit) struct atomic_file atomic = {0};
	FP_TRY(atomic_file_open(&atomic, path));
	FP_TRY(write_all(atomic.fd, bytes.data, bytes.size));
	FP_TRY(cache_seal(atomic.fd));
	return atomic_file_commit(&atomic);
}

struct room {
	uint8_t *data;
	size_t size;
	atomic_bool is_finished;
};

// Fresh pages cost a third as much as decompressing into them, so another core gets them ready.
static void populate(void *context)
{
	struct room *room = context;
	for (size_t at = 0; at < room->size && !room->is_finished; at += POPULATE_STEP)
		madvise(room->data + at, FP_MIN(room->size - at, POPULATE_STEP), MADV_POPULATE_WRITE);
}

static struct fp_error *fill_file(const char *path, struct cache_content content, struct mapping *mapping)
{
	FP_AUTO(atomic_file_deinit) struct atomic_file atomic = {0};
	FP_TRY(atomic_file_open(&atomic, path));
	// Without reserved blocks, a full disk would be a bus error.
	if (posix_fallocate(atomic.fd, 0, (off_t)content.size) != 0)
		return fp_error_new("there is no room");
	struct room room = {mmap(NULL, content.size, PROT_READ | PROT_WRITE, MAP_SHARED, atomic.fd, 0), content.size};
	if (room.data == MAP_FAILED)
		return fp_error_errno("cannot map");
	struct mapped_range *range = mapped_range_watch(room.data, room.size, path);
	struct future *populating = future_start(populate, &room);
	bool is_written = content.write(content.context, room.data);
	room.is_finished = true;
	future_abandon(populating);
	*mapping = (struct mapping){{room.data, room.size}, range};
	if (!is_written)
		return fp_error_new("the content is damaged");
	FP_TRY(cache_seal(atomic.fd));
	return atomic_file_commit(&atomic);
}

bool cache_fill(const char *path, struct cache_content content, struct mapping *mapping)
{
	struct fp_error *error = fill_file(path, content, mapping);
	bool is_filled = !error;
	fp_error_free(error);
	if (!is_filled)
		mapping_deinit(mapping);
	return is_filled;
}

static struct fp_error *map_sealed(const char *path, struct mapping *mapping)
{
	FP_AUTO(close_fd) int fd = -1;
	struct stat status;
	uint64_t sealed, checksum;
	FP_TRY(open_regular(path, &fd, &status));
	off_t size = status.st_size - (off_t)sizeof(sealed);
	if (size < 0 || pread(fd, &sealed, sizeof(sealed), size) != sizeof(sealed))
		return fp_error_new("it has no seal");
	struct blob blob = {.fd = fd, .size = (uint64_t)size};
	FP_TRY(checksum_of_blob(&blob, &checksum));
	if (checksum != sealed)
		return fp_error_new("its seal differs");
	cache_note_use(fd);
	return blob_map(&blob, mapping);
}

bool cache_map(const char *path, struct mapping *mapping)
{
	struct fp_error *error = map_sealed(path, mapping);
	bool is_mapped = !error;
	fp_error_free(error);
	return is_mapped;
}

void cache_note_use(int fd)
{
	futimens(fd, NULL);
}

struct cached_file {
	char *path;
	int64_t used, size;
};

typedef FP_ARRAY(struct cached_file) cached_files;

static void list_cached(void *context, const char *path, const char *relative, const struct stat *status)
{
	int64_t used = status->st_mtim.tv_sec * 1000 + status->st_mtim.tv_nsec / 1000000;
	if (!is_temporary_name(base_name(relative)) || time(NULL) - status->st_mtime > ABANDONED_AFTER_SECONDS)
		FP_PUSH((cached_files *)context, (struct cached_file){fp_strdup(path), used, status->st_size});
}

static int compare_use(const void *a, const void *b)
{
	return FP_COMPARE(((const struct cached_file *)b)->used, ((const struct cached_file *)a)->used);
}

void cache_trim(const char *kept)
{
	const char *setting = getenv("FIELDPROF_CACHE_MB");
	double room = (setting ? strtod(setting, NULL) : DEFAULT_LIMIT_MB) * (1 << 20);
	FP_AUTO_FREE char *folder = cache_folder();
	FP_AUTO_FREE cached_files files = {0};
	// Only these folders belong to the cache. The store may be kept beside them.
	static const char *const parts[] = {"indexes", "symbols", "debuginfod"};
	for (size_t i = 0; folder && i < FP_COUNT(parts); i++) {
		FP_AUTO_FREE char *part = fp_format("%s/%s", folder, parts[i]);
		fp_error_free(walk_folder(part, list_cached, &files, NULL));
	}
	FP_SORT(&files, compare_use);
	FP_EACH (file, &files) {
		room -= (double)file->size;
		if (room < 0 && !text_equal(file->path, kept))
			unlink(file->path);
		free(file->path);
	}
}
